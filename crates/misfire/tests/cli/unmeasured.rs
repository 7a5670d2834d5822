//! What did not run is never counted, compared or borrowed.

use super::*;

const SEND: &str = "mpi/p2p/MPI_Send/valid";
const RECEIVE: &str = "mpi/p2p/MPI_Recv/valid";
const LEFT_OUT: &str = "skipped(left out under emulation; a --filter runs it)";

fn run(results: &[(&str, &str)]) -> Value {
    let results = results.iter().map(|(id, line)| (id.to_string(), json!({"outcome": line})));
    manifest("p", json!({}), Value::Object(results.collect()))
}

#[test]
fn a_scenario_that_one_side_never_ran_neither_agrees_nor_differs() {
    let whole = run(&[(SEND, "success"), (RECEIVE, "abort")]);
    for gap in [LEFT_OUT, "unmeasured", "skipped(no GPU)"] {
        let partial = run(&[(SEND, "success"), (RECEIVE, gap)]);
        let (code, printed, _) = diff(&whole, &partial, &[]);
        assert!(code == 0 && printed.contains("0 of 1 shared scenario"), "{printed}");
        assert!(printed.contains("Not compared: 1 scenario unmeasured on p (B)"), "{printed}");
        assert_eq!(diff_as_json(&whole, &partial)["unmeasured"]["b"], json!([RECEIVE]));
    }
}

#[test]
fn a_diff_in_which_nothing_ran_is_an_error() {
    let (ran, skipped) = (run(&[(SEND, "success")]), run(&[(SEND, "skipped(no mpiexec)")]));
    for (a, b) in [(&run(&[]), &run(&[])), (&skipped, &skipped), (&ran, &run(&[(SEND, LEFT_OUT)]))]
    {
        let (code, _, message) = diff(a, b, &[]);
        assert!(code == 2 && message.contains("nothing was compared"), "{message}");
    }
}

#[test]
fn a_run_is_compared_within_its_filter_and_its_shard() {
    let ids = Vec::from_iter((0..20).map(|number| format!("mpi/x/F/{number}")));
    let run_of = |is_in: &dyn Fn(&str) -> bool| {
        run(&Vec::from_iter(ids.iter().filter(|id| is_in(id)).map(|id| (&**id, "success"))))
    };
    let shard: misfire::model::filter::Partition = "1/2".parse().unwrap();
    for (key, value, mut part) in [
        ("filter", "*/1*", run_of(&|id| id.contains("/1"))),
        ("partition", "1/2", run_of(&|id| shard.holds(id))),
    ] {
        assert_eq!(diff(run_of(&|_| true), &part, &[]).0, 1);
        part[key] = value.into();
        let (code, printed, _) = diff(run_of(&|_| true), &part, &[]);
        assert!(code == 0 && !printed.contains("removed"), "{printed}");
    }
}

#[test]
fn a_filter_narrows_a_diff_and_has_to_match() {
    let [a, b] = ["success", "abort"].map(|line| run(&[(SEND, "success"), (RECEIVE, line)]));
    let codes = ["*Send*", "*Recv*", "*Bcast*"].map(|glob| diff(&a, &b, &["--filter", glob]).0);
    assert_eq!(codes, [0, 1, 2]);
}

#[test]
fn a_recorded_run_goes_by_its_name_and_loses_what_has_changed_since() {
    let dir = tempfile::tempdir().unwrap();
    let misfire = |arguments: &[&str]| {
        let output = command_in(dir.path()).args(arguments).output().unwrap();
        (
            output.status.code().unwrap(),
            String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        )
    };
    let mut mine = run(&[(SEND, "abort"), (RECEIVE, "abort")]);
    fs::write(dir.path().join("run.json"), mine.to_string()).unwrap();
    assert!(
        misfire(&["record", "run.json", "--name=far"]).1.contains("which hardware and scripts")
    );

    let current = misfire::model::manifest::script_key(misfire_catalog::find(SEND).unwrap());
    mine["results"][SEND]["script"] = current.into();
    mine["results"][RECEIVE]["script"] = "an earlier one".into();
    mine["libraries"] = json!({"mpi": {"path": "/home/someone/libmpi.so", "version": "V 1"}});
    (mine["hardware"], mine["commit"]) = ("Big Iron".into(), "0123abc".into());
    fs::write(dir.path().join("run.json"), mine.to_string()).unwrap();
    assert_eq!(misfire(&["record", "run.json", "--name=mpich-4"]).0, 2);
    assert_eq!(misfire(&["record", "run.json", "--name=far"]).0, 0);
    let kept = fs::read_to_string(dir.path().join("manifests/recorded/far.json")).unwrap();
    assert!(!kept.contains("someone"), "{kept}");

    let (code, printed) = misfire(&["diff", "mpich-4@x86_64", "far"]);
    assert!(
        code == 1 && printed.contains("1 of 1 shared") && !printed.contains(RECEIVE),
        "{printed}"
    );
    assert!(printed.contains("far (recorded) ran on Big Iron, at commit 0123abc"), "{printed}");
    assert_eq!(misfire(&["report", "far", "--out=."]).0, 0);
    assert!(fs::read_to_string(dir.path().join("index.html")).unwrap().contains("far (recorded)"));
}

#[test]
fn what_another_platform_never_tries_is_neither_added_nor_removed() {
    let (device, huge) = ("opencl/context/dlopen/valid", "mpi/huge/MPI_Gather/valid,bytes=big");
    let platform = run(&[(SEND, "success"), (huge, "success")]);
    let mut host = run(&[(SEND, "success"), (device, "success")]);
    host["libraries"] = json!({"opencl": {"path": "", "version": "1"}});
    assert_eq!(diff(&platform, &host, &[]).0, 1);
    host["platform"] = "host".into();
    assert_eq!(diff(&platform, &host, &[]).0, 0);
    let gaps = &diff_as_json(&platform, &host)["unmeasured"];
    assert_eq!([&gaps["a"], &gaps["b"]], [&json!([device]), &json!([huge])]);
}

#[test]
fn a_project_that_blessed_only_its_programs_keeps_the_builtin_outcomes_of_the_same_stack() {
    let dir = tempfile::tempdir().unwrap();
    let write = |file: &str, text: &str| {
        misfire::util::files::write_whole(&dir.path().join(file), text).unwrap();
    };
    let (baseline, checkout) =
        ("tests/snapshots/x86_64/mpich-4", misfire::machine::sources::checkout());
    let copy = |file: &str| write(file, &fs::read_to_string(checkout.join(file)).unwrap());
    let is_compared = || {
        let diff = [
            "diff",
            "mpich-4@x86_64",
            "openmpi-5@x86_64",
            "--filter=*neighbors_count/*",
            "--format=json",
        ];
        let output = command_in(dir.path()).args(diff).output().unwrap();
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["shared"] != 0
    };
    write("misfire.toml", "");
    write(
        &format!("{baseline}/own-a.snap"),
        "---\nsource: tests/snapshots.rs\n---\nown/a => success\n",
    );
    let versions = format!("{baseline}/versions.json");
    copy(&versions);
    assert!(is_compared());
    write(&versions, r#"{"mpi": "MPICH Version: 4.9"}"#);
    assert!(!is_compared(), "another version");
    copy(&versions);
    copy("manifests/platforms/mpich-4.toml");
    assert!(!is_compared(), "a platform of the project's own");
}
