//! Correct programs are left alone, and a run that checked nothing is no pass.

use super::*;

const BUILD: &str = "mpicc -g -w -pthread /programs/correct.c -o right";

#[test]
#[ignore = "needs `cargo xtask test`"]
fn legal_programs_raise_no_alarm() {
    let jobs = [
        "check -- mpiexec -n 2 ../right legal",
        "check -- mpiexec -n 3 ../right legal",
        "check -- mpiexec -n 4 ../right legal",
        "check -- mpiexec -n 3 ../right threads",
        "check --timeout 2 -- mpiexec -n 3 ../right slow_but_moving",
    ];
    for checked in MPIS.iter().flat_map(|mpi| run_jobs(mpi, BUILD, &jobs)) {
        checked.exited(0).says("\n  not checked: paths");
        assert_eq!(checked.report["result"], "clean");
    }
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn legal_messages_and_epochs_get_not_even_a_warning() {
    let build =
        "for O in O0 O2; do mpicc -g -$O -w -pthread /programs/correct_messages.c -o $O; done";
    let jobs = [
        "check --strict -- mpiexec -n 2 ../O2 legal",
        "check --strict -- mpiexec -n 3 ../O0 legal",
        "check --strict -- mpiexec -n 2 ../O0 threads",
        "check --allow needs-buffering -- mpiexec -n 3 ../O0 slow_third_rank",
    ];
    for results in MPIS.map(|mpi| run_jobs(mpi, build, &jobs)) {
        for checked in &results {
            checked.exited(0).says("with no finding");
        }
        for (checked, subject) in [(0, "messages"), (0, "accesses"), (2, "messages")] {
            let tally = &results[checked].report["ledger"][subject];
            assert!(
                tally["seen"].as_u64() > Some(9) && tally["seen"] == tally["judged"],
                "{tally}"
            );
        }
    }
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn nothing_leaks_over_100_000_communicators() {
    // MPICH's ranks crawl when they share a core, as they may with other tests.
    for (mpi, ranks) in [("openmpi-5", 2), ("mpich-4", 1)] {
        let job = format!("check -- mpiexec -n {ranks} ../right many_communicators");
        assert_eq!(run_jobs(mpi, BUILD, &[job])[0].exited(0).report["collectives"], 200_000);
    }
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn another_profiling_tool_still_sees_its_calls() {
    let build = format!(
        "mpicc -shared -fPIC /programs/profiler.c -o libprofiler.so && {BUILD} /tmp/libprofiler.so"
    );
    let job = "check -- mpiexec -n 2 ../right legal_transfer";
    let jobs = [job, "check -- mpiexec -n 1 ../right legal_reused_memory"];
    for results in MPIS.map(|mpi| run_jobs(mpi, &build, &jobs)) {
        results[1].exited(0);
        let checked = &results[0];
        assert_eq!(checked.exited(0).printed.matches("profiled").count(), 2);
        checked.says("1 collective and 1 message checked on 2 ranks");
    }
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_run_that_was_not_checked_or_that_failed_is_no_pass() {
    let jobs = [
        "check -- mpiexec -n 2 env -u LD_PRELOAD ../right legal_transfer",
        "check -- mpiexec -n 2 env -u MISFIRE_CHECK ../right legal_transfer",
        "check -- true",
        "check -- no-such-launcher",
        "check -- mpiexec -n 2 sh -c '../right legal_transfer; exit 7'",
    ];
    for mpi in MPIS {
        let results = run_jobs(mpi, BUILD, &jobs);
        for unchecked in &results[..3] {
            unchecked.exited(2).says("nothing was checked");
        }
        results[3].exited(2).says("could not run no-such-launcher");
        assert_eq!(results[4].exited(3).report["result"], "program-failed");
    }
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn ranks_that_each_believe_themselves_alone_were_not_checked() {
    let build = "mpicc.openmpi -w -pthread /programs/correct.c -o right";
    let jobs = [
        "check -- mpiexec.mpich -n 2 ../right legal_in_place_block",
        "check -- sh -c 'for again in 1 2; do mpiexec -n 1 ../right legal_in_place_block; done'",
    ];
    let results = run_jobs("openmpi-5", build, &jobs);
    assert_eq!(results[0].exited(2).says("another MPI").report["result"], "not-checked");
    results[1].exited(0);
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_launcher_behind_a_shell_is_waited_for_and_ended() {
    let build = format!("{BUILD}; mpicc -w /programs/incorrect.c -o wrong");
    // The `$!` of the shell is the launcher, which has to be gone once the check is.
    let job = |program: &str, then: &str| {
        format!(
            "check -- sh -c 'mpiexec -n 2 ../{program} & echo $! >pid; {then}'; code=$?
             ! grep -qs '^State:.[^Z]' /proc/$(cat pid)/status || code=99; exit $code"
        )
    };
    let jobs = [job("right legal_transfer", ""), job("wrong =in_place", "wait")];
    for results in MPIS.map(|mpi| run_jobs(mpi, &build, &jobs)) {
        results[0].exited(0).says("1 collective and 1 message checked on 2 ranks");
        results[1].exited(1);
    }
}
