//! The same checks through each language's bindings.

use std::fs;

use super::*;

/// Each command runs a build of `source`, which is right until it is given an argument.
fn check_bindings(platform: &str, source: &str, build: &str, commands: &[&str]) {
    let text = fs::read_to_string(
        misfire::machine::sources::checkout().join("tests/programs").join(source),
    );
    let line = text.unwrap().lines().position(|line| line.ends_with("blamed")).unwrap() + 1;
    let both = |command| ["", "wrong"].map(|how| format!("check -- mpiexec -n 2 {command} {how}"));
    let jobs = Vec::from_iter(commands.iter().flat_map(both));
    for pair in run_jobs(platform, build, &jobs).chunks(2) {
        pair[0].exited(0).says("4 collectives checked on 2 ranks");
        pair[1].exited(1).says("disagree on root in MPI_Bcast");
        pair[1].says(&format!("\n      at /programs/{source}:{line}\n"));
    }
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn all_three_fortran_bindings_are_checked() {
    let build =
        "for way in HEADER MODULE F08; do mpifort -g -D$way /programs/bindings.F90 -o $way; done";
    for mpi in MPIS {
        check_bindings(mpi, "bindings.F90", build, &["../HEADER", "../MODULE", "../F08"]);
    }
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn cpp_is_checked_and_its_exceptions_pass_through() {
    for mpi in MPIS {
        check_bindings(mpi, "bindings.cpp", "mpicxx -g /programs/bindings.cpp", &["../a.out"]);
    }
}

/// Debian builds mpi4py for Open MPI only.
#[test]
#[ignore = "needs `cargo xtask test`"]
fn mpi4py_is_checked_by_python_line() {
    check_bindings("openmpi-5", "bindings.py", "true", &["python3 /programs/bindings.py"]);
}
