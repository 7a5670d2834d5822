//! Results that are kept between runs.

use std::fs;
use std::process::Command;

use misfire::machine::cache;

use crate::sandbox::*;

const FILTER: &str = "--filter=*/MPI_Graph_neighbors_count/*";

/// A project with a cache of its own, which has the kit and no results.
fn project() -> Sandbox {
    let sandbox = Sandbox::with(&["mpich-4"]);
    let mut link = sandbox.shell(r#"mkdir -p target/cache; ln -s "$REAL"/kit-* target/cache"#);
    link.env("REAL", cache::folder().unwrap()).exits(0);
    sandbox
}

fn reusing(sandbox: &Sandbox, mut command: Command) -> Command {
    command.env_remove("MISFIRE_FRESH").env("MISFIRE_CACHE", sandbox.path("target/cache"));
    command
}

/// The ids of the scenarios that `ci` really ran, and how many there are in all.
fn ran(sandbox: &Sandbox, options: &[&str], code: i32) -> (Vec<String>, usize) {
    reusing(sandbox, sandbox.misfire(&["ci", "--platform=mpich-4"])).args(options).exits(code);
    let run = read_json(&sandbox.run_manifest("mpich-4"));
    let results = run["results"].as_object().unwrap();
    let fresh = results.iter().filter(|(_, result)| result["reused"] != true);
    (fresh.map(|(id, _)| id.clone()).collect(), results.len())
}

#[track_caller]
fn assert_runs_everything(sandbox: &Sandbox, options: &[&str]) {
    let (fresh, all) = ran(sandbox, options, 0);
    assert_eq!(fresh.len(), all);
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_result_is_reused_until_anything_that_it_depends_on_changes() {
    let sandbox = project();
    assert_runs_everything(&sandbox, &[FILTER]);
    assert_eq!(ran(&sandbox, &[FILTER], 0).0, [""; 0]);
    let printed =
        reusing(&sandbox, sandbox.misfire(&["ci", "--platform=mpich-4", FILTER])).exits(0);
    assert_says(&printed, " reused): ");
    assert_runs_everything(&sandbox, &[FILTER, "--fresh"]);
    assert_runs_everything(&sandbox, &[FILTER, "--isolate"]);

    sandbox.edit("manifests/platforms/mpich-4.toml", "[environment]", "[environment]\nA = '1'");
    assert_runs_everything(&sandbox, &[FILTER]);

    for file in fs::read_dir(sandbox.path("target/cache/misfire-results")).unwrap() {
        let path = file.unwrap().path();
        let text = fs::read_to_string(&path).unwrap();
        fs::write(path, text.replace("MPI_ERR_RANK", "MPI_ERR_ROOT")).unwrap();
    }
    assert_runs_everything(&sandbox, &[FILTER]);
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_failing_or_unstable_result_is_run_every_time() {
    let sandbox = project();
    assert_runs_everything(&sandbox, &[FILTER]);
    let snapshot = format!("tests/snapshots/{ARCH}/mpich-4/mpi-topo.snap");
    let line = |outcome| format!("{OFF_BY_ONE} => {outcome}");
    sandbox.edit(&snapshot, &line("MPI_ERR_RANK"), &line("success"));
    for _ in 0..2 {
        assert_eq!(ran(&sandbox, &[FILTER], 1).0, [OFF_BY_ONE]);
    }

    sandbox.edit(&snapshot, &line("success"), &line("unstable"));
    let entry = "platforms = ['mpich-4']\noutcomes = ['MPI_ERR_RANK', 'success']\nreason = 'r'";
    sandbox
        .write("manifests/unstable.toml", &format!("[[scenario]]\nid = '{OFF_BY_ONE}'\n{entry}"));
    for _ in 0..2 {
        assert_eq!(ran(&sandbox, &[FILTER], 0).0, [OFF_BY_ONE]);
    }
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn the_host_is_never_taken_to_be_unchanged() {
    let sandbox = project();
    for _ in 0..2 {
        let printed = reusing(&sandbox, sandbox.run_on_host(OFF_BY_ONE)).exits(0);
        assert_says(&printed, "1 scenario: ");
    }
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_fork_confirms_a_predicted_crash_and_never_a_wrong_prediction() {
    let sandbox = Sandbox::with(&["mpich-4"]);
    let snapshot = format!("tests/snapshots/{ARCH}/mpich-4/mpi-topo.snap");
    let text = fs::read_to_string(sandbox.path(&snapshot)).unwrap();
    let crashing = text.lines().find_map(|line| line.strip_suffix(" => crash(SIGSEGV)")).unwrap();
    let line = |outcome| format!("{OFF_BY_ONE} => {outcome}");
    sandbox.edit(&snapshot, &line("MPI_ERR_RANK"), &line("crash(SIGSEGV)"));
    let printed = sandbox.misfire(&["ci", "--platform=mpich-4", "--filter=mpi/topo/*"]).exits(1);
    assert_says(&printed, "1 outcome changed");
    assert_says(&printed, "was    crash(SIGSEGV)\n    now    MPI_ERR_RANK");
    let log = sandbox.shell(&format!("cat target/misfire/{ARCH}/logs/mpich-4.run.log")).exits(0);
    assert_says(&log, &format!("a fork of {crashing}: confirmed"));
    assert_says(&log, &format!("a fork of {OFF_BY_ONE}: MPI_ERR_RANK"));
}
