//! `--launcher`, with ranks that the agent cannot see.

use crate::in_image::with_compilers;
use crate::sandbox::*;

/// One of each ending, and a diagnosis.
const FILTER: &str = "{*/MPI_Graph_neighbors_count/rank=size,*/rank-0-segfaults,*/n=-1-on-rank-0,mpi/coll/MPI_Allreduce/op-differs}";

fn assert_every_ending(printed: &str, after_a_crash: &str) {
    let run: serde_json::Value =
        serde_json::from_str(&printed[printed.find("{\n").expect(printed)..]).expect(printed);
    let result = |id: &str| &run["results"][id];
    assert_eq!(result(OFF_BY_ONE)["outcome"], "success");
    assert_eq!(
        result("mpi/error/MPI_Barrier/rank-0-segfaults")["outcome"],
        format!("0:crash(SIGSEGV) 1:{after_a_crash}")
    );
    assert_eq!(
        result("mpi/topo/MPI_Dist_graph_create/n=-1-on-rank-0")["outcome"],
        "0:MPI_ERR_ARG 1:hang"
    );
    assert_says(
        result("mpi/coll/MPI_Allreduce/op-differs")["diagnosis"].as_str().unwrap(),
        "disagree on op",
    );
    assert_says(&run["loaded"].to_string(), "libmpi.so.40");
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn the_users_launcher_gives_the_usual_outcomes_and_leaves_nothing() {
    let script = format!(
        "mkdir '/tmp/ø'; cd /tmp/ø; echo localhost slots=2 >'my hosts'
         misfire run --host --launcher \"mpiexec --hostfile 'my hosts'\" --filter '{FILTER}' --out run.json
         test \"$(ls -A . /dev/shm | wc -l)\" = 5; ! grep -l misfire-[a]gent /proc/*/cmdline 2>/dev/null; cat run.json"
    );
    assert_every_ending(
        &with_compilers("openmpi-5", &Sandbox::with(&[]).path(""), &script).exits(0),
        "abort",
    );
}

mod full_tier {
    use std::process::Stdio;

    use misfire::build::engine::read_only_mount;
    use misfire::machine::owner;

    use super::*;

    const NODE: &str = include_str!("../programs/cluster_node.sh");

    /// Runs `script` as an ordinary user on the first of two nodes.
    fn on_a_cluster(script: &str) -> String {
        let (engine, label, name) = (engine(), owner::label(), format!("misfire-{}", *owner::ID));
        engine.command(&["network", "create", "--internal", "--label", &label, &name]).exits(0);
        engine.command(&["volume", "create", "--label", &label, &name]).exits(0);
        let node = |host: &str, script: &str| {
            let mut node = engine.run();
            node.args([
                "--interactive",
                "--shm-size=1g",
                "--network",
                &name,
                "--hostname",
                host,
                "--network-alias",
                host,
            ]);
            node.args([
                "--mount",
                &read_only_mount(&provided("MISFIRE_TEST_UNPACKED"), "/misfire").unwrap(),
            ]);
            node.args(["--volume", &format!("{name}:/shared"), &image("test-cluster")]);
            node.args(["sh", "-c", NODE, "node", script]);
            node
        };
        let mut second = node("two", "cat").stdin(Stdio::piped()).spawn().unwrap();
        let first = node("one", script).output().unwrap();
        drop(second.stdin.take());
        second.wait().unwrap();
        misfire::build::leftovers::remove_containers(&engine, &owner::ID).unwrap();
        String::from_utf8([first.stderr, first.stdout].concat()).unwrap()
    }

    fn spread_by(launcher: &str) -> String {
        on_a_cluster(&format!(
            "echo one slots=1 >hosts; echo two slots=1 >>hosts; mkdir project; cd project
             printf '%s\\n' '[[scenario]]' 'name = \"where\"' 'run = \"hostname\"' >misfire.toml
             /misfire/bin/misfire run --host --launcher '{launcher}' --filter '{{own/*,{FILTER}}}' --out run.json
             cat run.json"
        ))
    }

    #[test]
    #[ignore = "needs `cargo xtask test --tier full`"]
    fn the_checker_reaches_the_other_host_with_no_option_for_the_launcher() {
        let printed = on_a_cluster(&format!(
            "echo one slots=1 >hosts; echo two slots=1 >>hosts; cat >app.py <<'END'\n{}END
             for launcher in 'mpirun --hostfile hosts' 'srun --nodes=2 --mpi=pmix'; do
                 for mistake in none message; do
                     /misfire/bin/misfire check --scratch . -- $launcher python3 app.py $mistake || true
                 done
             done",
            include_str!("../programs/bindings.py")
        ));
        for expected in ["2 messages checked on 2 ranks, with no finding", "[type-signature]"] {
            assert_eq!(printed.matches(expected).count(), 2, "{printed}");
        }
    }

    #[test]
    #[ignore = "needs `cargo xtask test --tier full`"]
    fn slurm_spreads_the_ranks() {
        let printed = spread_by("srun --nodes=2 --mpi=pmix --kill-on-bad-exit");
        assert_every_ending(&printed, "abort");
        assert!(printed.contains(r#""one\n""#) && printed.contains(r#""two\n""#), "{printed}");
    }

    #[test]
    #[ignore = "needs `cargo xtask test --tier full`"]
    fn a_hostfile_spreads_the_ranks_over_ssh() {
        let printed = spread_by("mpirun --hostfile ../hosts");
        assert_every_ending(&printed, "abort");
        assert!(printed.contains(r#""one\n""#) && printed.contains(r#""two\n""#), "{printed}");
    }
}
