//! Sessions and spawned processes are checked, and what cannot be is never a pass.

use super::*;

const BUILD: &str = "mpicc -g -w -pthread /programs/worlds.c -o worlds";

#[test]
#[ignore = "needs `cargo xtask test`"]
fn messages_are_paired_on_any_communicator() {
    // Debian's MPICH cannot spawn.
    for (mpi, ways) in [
        ("openmpi-5", &["session", "session-and-world", "spawn"][..]),
        ("mpich-4", &["session", "session-and-world"]),
    ] {
        // Open MPI shares no memory with the processes that it spawns.
        let loopback = "export OMPI_MCA_btl=self,sm,tcp OMPI_MCA_btl_tcp_if_include=lo";
        let job = |way, how| {
            format!("{loopback}; check --strict -- mpiexec -n 2 /tmp/worlds {way} {how}")
        };
        let jobs = Vec::from_iter(ways.iter().flat_map(|way| ["", "wrong"].map(|it| job(way, it))));
        for results in run_jobs(mpi, BUILD, &jobs).chunks(2) {
            assert!(
                results[0].exited(0).report["ledger"]["messages"]["judged"].as_u64() >= Some(2)
            );
            results[1].exited(1).says("1 x MPI_INT is received as 1 x MPI_FLOAT");
        }
    }
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_check_that_is_given_up_is_incomplete_until_it_is_accepted() {
    let job = "-- mpiexec -n 2 ../worlds session-apart";
    let jobs = [format!("check {job}"), format!("check --allow incomplete {job}")];
    let [given_up, accepted] = &run_jobs("mpich-4", BUILD, &jobs)[..] else { panic!() };
    given_up.exited(2).says("no communicator of all processes had been made yet (4 times)");
    assert_eq!(given_up.report["result"], "incomplete");
    assert_eq!(given_up.report["ledger"]["messages"], serde_json::json!({"seen": 2, "judged": 0}));
    accepted.exited(0).says("(1 allowed)");
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn so_is_a_program_in_the_configuration() {
    let sandbox = Sandbox::with(&[]);
    sandbox.write("worlds.c", &source("worlds.c"));
    let entry = "name = 'apart'\nbuild = 'mpicc -pthread worlds.c'\nrun = './a.out session-apart'";
    sandbox.write("misfire.toml", &format!("[[scenario]]\n{entry}\ncheck = true\n"));
    let script =
        "cd /mounted; misfire run --host --filter 'own/*' --out /tmp/run.json || echo exit $?";
    let printed = with_both_mpis("test-compilers", "mpich-4", &sandbox.path(""), script).exits(0);
    for part in ["own/apart: incomplete: ", "(4 times)", "exit 2"] {
        assert_says(&printed, part);
    }
}
