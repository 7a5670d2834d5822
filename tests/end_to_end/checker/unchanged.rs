//! A correct program runs as it does without the checker, and ends when misfire does.

use super::*;

const BUILD: &str = "mpicc -g -w -pthread /programs/unchanged.c -o unchanged";

/// It fails unless the two print the same.
fn compared(command: &str) -> String {
    format!("{command} >bare && check -- {command} >checked && test -s bare && diff bare checked")
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn it_prints_what_it_prints_bare() {
    let build = format!(
        "{BUILD}; mpicc -g -w -pthread -fsanitize=address /programs/unchanged.c -o sanitized"
    );
    let cases = ["symbols", "heap_layout", "pending_copies", "forks_beside_a_thread", "callback"];
    let mut jobs =
        Vec::from(cases.map(|case| compared(&format!("mpiexec -n 2 ../unchanged {case}"))));
    let sanitized = compared("mpiexec -n 2 ../sanitized callback");
    jobs.push(format!("export ASAN_OPTIONS=detect_leaks=0; {sanitized}"));
    for checked in MPIS.iter().flat_map(|mpi| run_jobs(mpi, &build, &jobs)) {
        checked.exited(0).says("with no finding");
    }
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_process_without_mpi_finds_none() {
    let probe = "import ctypes; print('found', hasattr(ctypes.CDLL(None), 'MPI_Get_version'))";
    let checked = run_jobs("mpich-4", "true", &[format!("check -- python3 -c \"{probe}\"")]);
    checked[0].exited(2).says("\nfound False");
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn an_abort_in_a_signal_handler_ends_the_job() {
    let jobs = ["check -- mpiexec -n 2 ../unchanged abort_in_a_handler"; 3];
    for checked in MPIS.iter().flat_map(|mpi| run_jobs(mpi, BUILD, &jobs)) {
        assert_eq!(checked.exited(3).report["result"], "program-failed");
    }
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn open_mpis_own_list_of_variables_is_kept() {
    let job = "mkdir .openmpi; echo 'mca_base_env_list = OWN=kept' >.openmpi/mca-params.conf; export HOME=$PWD
        check -- mpiexec -n 2 sh -c 'echo it is $OWN; exec ../unchanged symbols'";
    run_jobs("openmpi-5", BUILD, &[job])[0].exited(0).says("it is kept");
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn the_job_and_its_folder_go_when_misfire_is_killed() {
    let job = |signal: &str| {
        format!(
            "mkdir scratch; cp ../unchanged {signal}
             misfire check --scratch scratch -- mpiexec -n 2 ./{signal} endless & pid=$!
             until test -e started; do sleep 0.1; done; kill -{signal} $pid
             is_left() {{ ls scratch | grep -q . || grep -qs '[.]/{signal}.endless' /proc/[0-9]*/cmdline; }}
             for turn in $(seq 300); do is_left || exit 0; sleep 0.1; done; exit 1"
        )
    };
    for checked in
        MPIS.iter().flat_map(|mpi| run_jobs(mpi, BUILD, &["KILL", "HUP", "TERM"].map(job)))
    {
        checked.exited(0);
    }
}

mod full_tier {
    use super::*;

    #[test]
    #[ignore = "needs `cargo xtask test --tier full`"]
    fn a_slow_message_gets_a_notice_and_goes_on() {
        let job =
            "export OMPI_MCA_smsc=^cma,xpmem,knem; check -- mpiexec -n 2 ../unchanged slow_message";
        run_jobs("openmpi-5", BUILD, &[job])[0].exited(0).says("for 30 s").says("received");
    }
}
