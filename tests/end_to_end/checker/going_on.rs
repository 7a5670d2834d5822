//! An error that the program handles, or that the user allows, does not end the job.

use super::cases::*;
use super::*;

#[test]
#[ignore = "needs `cargo xtask test`"]
fn an_error_that_is_returned_to_the_program_is_a_warning() {
    for mpi in MPIS {
        run_cases(mpi, &["handled.c"], |_, _| Some(("check".to_owned(), 2)), flaw);
    }
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn an_error_that_the_library_does_not_return_stays_an_error() {
    let job = "check -- mpiexec -n 2 ../a.out =overlap_that_is_not_returned";
    for mpi in MPIS {
        let checked = run_jobs(mpi, "mpicc -g -w /programs/allowed.c", &[job]).remove(0);
        assert_eq!(checked.exited(1).report["findings"][0]["kind"], "invalid-argument");
    }
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_collective_that_is_allowed_goes_on() {
    let flaw = |_: &Case, checked: &Checked| {
        (checked.status != 0 || checked.report["allowed"] == 0).then_some("not allowed")
    };
    for (mpi, ranks) in [("openmpi-5", 3), ("mpich-4", 2)] {
        let job = |_, case: &Case| Some((format!("check --allow {}", case.kind), ranks));
        run_cases(mpi, &["allowed.c"], job, flaw);
    }
}
