//! The same checks through each language's bindings.

use super::*;

/// Each command runs a build of `source`, which is right until its argument names a mistake.
fn check_bindings(platform: &str, source: &str, build: &str, commands: &[&str]) {
    let at = |mark| format!("\n      at /programs/{source}:{}\n", line_marked(source, mark));
    let ways = ["", "root", "message"];
    let all = |command| ways.map(|how| format!("check -- mpiexec -n 2 {command} {how}"));
    let jobs = Vec::from_iter(commands.iter().flat_map(all));
    for runs in run_jobs(platform, build, &jobs).chunks(ways.len()) {
        runs[0].exited(0).says("4 collectives and 2 messages checked on 2 ranks, with no finding");
        runs[1].exited(1).says("disagree on root in MPI_Bcast").says(&at("broadcast"));
        runs[2].exited(1).says("[type-signature]").says(&at("sent")).says(&at("received"));
        runs[2].says("MPI_Isend has its buffer changed").says("2 errors");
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
        check_bindings(mpi, "bindings.cpp", "mpicxx -g -O2 /programs/bindings.cpp", &["../a.out"]);
    }
}

/// Debian builds mpi4py for Open MPI only.
#[test]
#[ignore = "needs `cargo xtask test`"]
fn mpi4py_is_checked_by_python_line() {
    check_bindings("openmpi-5", "bindings.py", "true", &["python3 /programs/bindings.py"]);
}
