//! What turns a run red, and what does not.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::*;

/// A project holding the real `mpich-4` run after `tamper` has had its way with it.
fn tampered(tamper: impl FnOnce(&mut Value)) -> Sandbox {
    let sandbox = Sandbox::with(&["mpich-4"]);
    let mut manifest = real_manifest("mpich-4");
    tamper(&mut manifest);
    sandbox.write(sandbox.run_manifest("mpich-4"), &manifest.to_string());
    sandbox
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_new_version_alone_is_green() {
    let sandbox = tampered(|run| run["libraries"]["mpi"]["version"] = "MPICH Version: 4.9".into());
    assert_says(&sandbox.xtask(&["verify"]).exits(0), "mpich-4  ok");
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_changed_outcome_is_red_until_it_is_blessed() {
    let sandbox = tampered(|run| {
        run["results"][OFF_BY_ONE]["outcome"] = "success".into();
        run["libraries"]["mpi"]["version"] = "MPICH Version: 4.9".into();
    });
    let printed = sandbox.xtask(&["verify"]).env("INSTA_UPDATE", "always").exits(1);
    assert_says(&printed, "was    MPI_ERR_RANK\n    now    success");
    assert_says(&printed, "-> MPICH Version: 4.9");

    assert_says(&sandbox.xtask(&["bless"]).exits(0), "accepted 1 change ");
    sandbox.xtask(&["verify"]).exits(0);
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn the_printed_command_reruns_just_the_changed_scenario() {
    let sandbox = tampered(|_| ());
    let snapshot = format!("tests/snapshots/{ARCH}/mpich-4/mpi-topo.snap");
    sandbox.edit(
        &snapshot,
        &format!("{OFF_BY_ONE} => MPI_ERR_RANK"),
        &format!("{OFF_BY_ONE} => hang"),
    );
    let printed = sandbox.xtask(&["verify"]).exits(1);

    let line =
        printed.lines().find_map(|line| line.trim().strip_prefix("rerun  cargo xtask ")).unwrap();
    let words = shlex::split(line).unwrap();
    let printed = sandbox.xtask(&Vec::from_iter(words.iter().map(String::as_str))).exits(1);
    assert_says(&printed, "running 1 scenario on mpich-4");
    assert_says(&printed, "was    hang\n    now    MPI_ERR_RANK");

    sandbox.xtask(&["bless"]).exits(0);
    let original =
        fs::read_to_string(misfire::machine::sources::checkout().join(&snapshot)).unwrap();
    assert_eq!(fs::read_to_string(sandbox.path(&snapshot)).unwrap(), original);
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_missing_result_is_red_and_cannot_be_blessed() {
    let sandbox = tampered(|run| drop(run["results"].as_object_mut().unwrap().remove(OFF_BY_ONE)));
    for command in ["verify", "bless"] {
        assert_says(&sandbox.xtask(&[command]).exits(2), &format!("no result for {OFF_BY_ONE}"));
    }
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_stale_or_absent_run_manifest_is_red() {
    let sandbox = tampered(|_| ());
    sandbox.edit("manifests/platforms/mpich-4.toml", "[environment]", "[environment]\nNEW = \"1\"");
    assert_says(&sandbox.xtask(&["verify"]).exits(2), "it is stale");

    fs::remove_file(sandbox.run_manifest("mpich-4")).unwrap();
    assert_says(&sandbox.xtask(&["verify"]).exits(2), "mpich-4  FAILED");
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_snapshot_that_is_missing_or_left_over_is_red() {
    let sandbox = tampered(|_| ());
    let snapshots = format!("tests/snapshots/{ARCH}/mpich-4");
    let left_over = format!("{snapshots}/mpi-old.snap");
    sandbox.write(
        &left_over,
        "---\nsource: tests/snapshots.rs\n---\nmpi/old/MPI_Old/valid => success\n",
    );
    assert_says(&sandbox.xtask(&["verify"]).exits(1), "no longer a scenario");
    sandbox.xtask(&["bless"]).exits(0);
    assert!(!sandbox.path(&left_over).exists());

    fs::remove_file(sandbox.path(&format!("{snapshots}/mpi-topo.snap"))).unwrap();
    assert_says(&sandbox.xtask(&["verify"]).exits(1), "not in the snapshot");
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn an_advisory_platform_is_reported_but_stays_green() {
    let sandbox = tampered(|run| run["results"][OFF_BY_ONE]["outcome"] = "success".into());
    sandbox.edit("manifests/platforms/mpich-4.toml", "tier =", "advisory = true\ntier =");
    assert_says(&sandbox.xtask(&["verify"]).exits(0), "now    success");
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_run_says_when_a_known_bug_is_fixed() {
    let fixed = "mpi/comm/MPI_Comm_create_group/valid";
    let sandbox =
        tampered(|run| run["results"][fixed] = json!({"outcome": "success", "verdict": "passed"}));
    let printed = sandbox.xtask(&["verify"]).exits(1);
    assert_says(&printed, "mpich-4: a known bug is fixed: MPI_Comm_create_group");
    assert_eq!(printed.matches("bug").count(), 1, "{printed}");
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn the_summary_and_junit_show_a_change_and_a_platform_that_did_not_run() {
    let hostile = "</testcase>&\u{1b}\u{ffff}|`";
    let sandbox = tampered(|run| run["results"][OFF_BY_ONE]["outcome"] = hostile.into());
    let nogpu = "manifests/platforms/nogpu.toml";
    sandbox.write(
        nogpu,
        &fs::read_to_string(misfire::machine::sources::checkout().join(nogpu)).unwrap(),
    );
    assert_says(&sandbox.xtask(&["verify"]).exits(2), "/index.html");
    let read = |file| fs::read_to_string(sandbox.run_manifest("").with_file_name(file)).unwrap();

    let xml = read("junit.xml");
    let junit = roxmltree::Document::parse(&xml).unwrap();
    let all = |tag| Vec::from_iter(junit.descendants().filter(|node| node.has_tag_name(tag)));
    let ([failure], [error]) = (&all("failure")[..], &all("error")[..]) else { panic!("{xml}") };
    assert_eq!(failure.parent().unwrap().attribute("name"), Some(OFF_BY_ONE));
    assert_says(failure.attribute("message").unwrap(), "was MPI_ERR_RANK, now </testcase>&");
    assert_eq!(error.parent().unwrap().attribute("classname"), Some("nogpu"));
    let scenarios = real_manifest("mpich-4")["results"].as_object().unwrap().len();
    assert_eq!(all("testcase").len(), scenarios + 1);

    let summary = read("summary.md");
    for row in ["| `mpich-4` | CHANGED |", "| `nogpu` | FAILED |", "| `MPI_ERR_RANK` | <code>&#60;"]
    {
        assert_says(&summary, row);
    }
    assert_says(&read("index.html"), OFF_BY_ONE);
}
