//! The commands that need no engine.

use std::fs;

use assert_cmd::Command;
use serde_json::{Value, json};

/// The exit code, standard output and standard error.
fn misfire(arguments: &[&str], files: &[(&str, String)]) -> (i32, String, String) {
    let dir = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::write(dir.path().join(name), text).unwrap();
    }
    let output = Command::new(env!("CARGO_BIN_EXE_misfire"))
        .args(arguments)
        .current_dir(&dir)
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

fn diff(a: impl ToString, b: impl ToString) -> (i32, String, String) {
    misfire(&["diff", "a.json", "b.json"], &[("a.json", a.to_string()), ("b.json", b.to_string())])
}

/// With only the keys that the format requires.
fn manifest(platform: &str, packages: Value, results: Value) -> Value {
    json!({"format": 1, "platform": platform, "arch": "x86_64", "packages": packages, "results": results})
}

#[test]
fn a_star_in_a_filter_crosses_slashes() {
    let (code, ids, _) = misfire(&["list", "--filter", "mpi*neighbors_count/rank=size*"], &[]);
    let prefix = "mpi/topo/MPI_Graph_neighbors_count/rank=size";
    assert_eq!((code, ids), (0, format!("{prefix}\n{prefix}+1\n")));
}

#[test]
fn bad_requests_exit_2_before_any_work_and_say_why() {
    for (arguments, expected) in [
        (&["list", "--filter", "MPI_Send"][..], "no scenario matches"),
        (&["run", "--platform", "mpich4", "--out", "x"], "mpich-4"),
        (
            &["run", "--platform", "nogpu", "--filter", "mpi/*", "--out", "x"],
            "no scenario of nogpu",
        ),
        (&["run", "--platform", "mpich-4", "--gpu", "--out", "x"], "mpich-4.toml has no `gpu`"),
        (&["run", "--host", "--out", "."], "cannot write ."),
        (&["run", "--host", "--image", "a", "--out", "x"], "cannot be used with"),
        (&["run", "--host", "--arch", "sparc", "--out", "x"], "x86_64 or aarch64"),
        (&["diff", "none.json", "none.json"], "could not read none.json"),
    ] {
        let (code, _, message) = misfire(arguments, &[]);
        assert!(code == 2 && message.contains(expected), "{arguments:?}: {message}");
    }
}

#[test]
fn a_diff_lists_outcomes_then_packages() {
    let same = json!({"outcome": "abort"});
    let a = manifest(
        "old",
        json!({"libc6": "1", "ucx": "1"}),
        json!({"same": same, "x": {"outcome": "success"}}),
    );
    let b = manifest(
        "newer",
        json!({"libc6": "2"}),
        json!({"same": same, "x": {"outcome": "hang"}, "y": same}),
    );
    let expected = "old against newer: the outcome differs in 1 of 2 shared scenarios\n\n\
                    x\n  old    success\n  newer  hang\n\n\
                    1 scenario only in newer\n  y\n\n\
                    Packages\n  libc6: 1 -> 2\n\n\
                    1 package only in old\n  ucx\n";
    assert_eq!(diff(a, b), (1, expected.to_owned(), String::new()));
}

#[test]
fn a_diff_between_cuda_and_hip_pairs_the_twins() {
    let run = |name: &str, api: &str, [malloc, init]: [&str; 2]| {
        let results = json!({
            format!("{api}/runtime/{api}Malloc/valid"): {"outcome": malloc},
            format!("{api}/runtime/{api}Free/valid"): {"outcome": init},
            format!("{api}/memory/{api}Free/twice"): {"outcome": "skipped(no GPU)"},
        });
        manifest(name, json!({}), results)
    };
    let cuda = run("cuda", "cuda", ["cudaErrorNoDevice"; 2]);
    let rocm = run("rocm", "hip", ["hipErrorNoDevice", "success"]);
    let pair =
        "1 of 2 shared scenarios\n\ncuda/runtime/cudaFree/valid = hip/runtime/hipFree/valid\n";
    let (of_cuda, of_rocm) = ("  cuda  cudaErrorNoDevice\n", "  rocm  success\n");
    assert!(diff(&cuda, &rocm).1.ends_with(&[pair, of_cuda, of_rocm].concat()));
    assert!(diff(&rocm, &cuda).1.ends_with(&[pair, of_rocm, of_cuda].concat()));
    assert_eq!(diff(&cuda, &cuda).0, 0);
}

#[test]
fn a_run_does_not_differ_from_itself_however_it_was_saved() {
    let run = manifest("p", json!({}), json!({"x": {"outcome": "success"}}));
    assert_eq!(diff(&run, format!("\u{feff}{run:#}").replace('\n', "\r\n")).0, 0);
}

#[test]
fn an_unreadable_manifest_is_named_with_its_cause() {
    let run = manifest("p", json!({}), json!({}));
    for (text, cause) in [
        (run.to_string()[..30].to_owned(), "EOF"),
        (json!({"format": 2}).to_string(), "format 2"),
        (json!({"name": "x"}).to_string(), "missing field `format`"),
    ] {
        let (code, _, message) = diff(&run, text);
        assert!(code == 2 && message.contains("b.json") && message.contains(cause), "{message}");
    }
}

#[test]
fn text_from_a_manifest_cannot_steer_the_terminal() {
    let run = |text: &str| {
        manifest(
            text,
            json!({text: text, "p": text}),
            json!({text: {"outcome": "a"}, "x": {"outcome": text}}),
        )
    };
    let (_, printed, _) = diff(run("a"), run("\u{1b}[2J"));
    assert!(printed.contains("\\u{1b}[2J") && !printed.contains('\u{1b}'), "{printed}");
}
