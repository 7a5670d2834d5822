//! The workflows' steps, played one after the other.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::*;

fn gate(sandbox: &Sandbox, matrix: &Value, [setup, legs]: [&str; 2], code: i32) -> String {
    let outputs = if setup == "success" { json!({"legs": matrix.to_string()}) } else { json!({}) };
    let needs = json!({"setup": {"result": setup, "outputs": outputs}, "legs": {"result": legs, "outputs": {}}});
    let mut gate = sandbox.xtask(&["gate", "--artifacts", "target/legs"]);
    gate.env("MISFIRE_NEEDS", needs.to_string())
        .env("GITHUB_STEP_SUMMARY", sandbox.path("target/step.md"))
        .exits(code)
}

/// What `setup` puts out for a pull request with the last commit.
fn matrix(sandbox: &Sandbox) -> Value {
    let base = sandbox.shell("git rev-parse HEAD~").exits(0);
    sandbox.write(
        "target/event.json",
        &json!({"pull_request": {"base": {"sha": base.trim()}, "labels": []}}).to_string(),
    );
    sandbox.write("target/output", "");
    let variables = [
        ("GITHUB_EVENT_NAME", "pull_request"),
        ("GITHUB_EVENT_PATH", "target/event.json"),
        ("GITHUB_OUTPUT", "target/output"),
    ];
    sandbox.xtask(&["matrix"]).envs(variables).exits(0);
    let output = fs::read_to_string(sandbox.path("target/output")).unwrap();
    serde_json::from_str(output.strip_prefix("legs=").unwrap()).unwrap()
}

/// Runs the leg, and moves its results to where `summary` would download them.
fn leg(sandbox: &Sandbox, job: &Value, code: i32) {
    let options = ["arch", "platform", "partition"]
        .map(|key| format!("--{key}={}", job[key].as_str().unwrap()));
    sandbox.xtask(&["ci"]).args(options).exits(code);
    let name = job["name"].as_str().unwrap();
    sandbox
        .shell(&format!(
            "mkdir -p target/legs; rm -rf target/legs/{name}; mv target/misfire target/legs/{name}"
        ))
        .exits(0);
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn matrix_legs_diff_and_gate() {
    let sandbox = Sandbox::with(&["cuda-12", "nogpu"]);
    sandbox.commit();
    sandbox.write("docs/page.md", "prose");
    sandbox.commit();
    assert_eq!(matrix(&sandbox), json!([]));
    gate(&sandbox, &json!([]), ["success", "skipped"], 0);
    assert_says(&gate(&sandbox, &json!([]), ["cancelled", "cancelled"], 2), "nothing was planned");

    sandbox.edit("manifests/platforms/cuda-12.toml", "tier =", "shards = 2\ntier =");
    sandbox.commit();
    let planned = matrix(&sandbox);
    let [first, second] = &planned.as_array().unwrap()[..] else { panic!("{planned}") };
    assert_says(&gate(&sandbox, &planned, ["success", "cancelled"], 2), "left no run manifest");
    leg(&sandbox, first, 0);
    assert_says(
        &gate(&sandbox, &planned, ["success", "success"], 2),
        "2-of-2 left no run manifest",
    );
    leg(&sandbox, second, 0);

    sandbox
        .xtask(&["diff", "--base=HEAD~", "--out=target/diff"])
        .env("GITHUB_STEP_SUMMARY", sandbox.path("target/step.md"))
        .exits(0);
    assert_says(&gate(&sandbox, &planned, ["success", "success"], 0), "cuda-12  ok");
    sandbox.shell("grep -q shards target/diff/diff.html; grep -q shards target/step.md; grep -q '| ok |' target/step.md; test -s target/misfire/index.html").exits(0);
    let compared = |mut run: Value| {
        run["commit"].take();
        run["results"]
            .as_object_mut()
            .unwrap()
            .values_mut()
            .for_each(|result| drop(result["ranks"].take()));
        run
    };
    assert_eq!(
        compared(read_json(&sandbox.run_manifest("cuda-12"))),
        compared(real_manifest("cuda-12"))
    );

    for result in ["cancelled", "failure", "skipped"] {
        assert_says(
            &gate(&sandbox, &planned, ["success", result], 2),
            &format!("`legs` is `{result}`"),
        );
    }
    sandbox.shell("truncate -s 999 target/legs/*-1-of-2/*/cuda-12.json").exits(0);
    assert_says(&gate(&sandbox, &planned, ["success", "success"], 2), "it is truncated");
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_red_leg_is_blessed_from_its_downloaded_artifact() {
    let sandbox = Sandbox::with(&["cuda-12"]);
    sandbox.commit();
    let snapshot = format!("tests/snapshots/{ARCH}/cuda-12/cuda-driver.snap");
    sandbox.edit(&snapshot, "dlopen/valid => success", "dlopen/valid => hang");
    sandbox.commit();
    let planned = matrix(&sandbox);
    leg(&sandbox, &planned[0], 1);
    assert_says(&gate(&sandbox, &planned, ["success", "failure"], 1), "was    hang");

    sandbox
        .shell("rm -r target/misfire; python3 -m zipfile -c target/leg.zip target/legs")
        .exits(0);
    assert_says(&sandbox.xtask(&["bless", "manifests"]).exits(2), "it holds no run manifest");
    assert_says(&sandbox.xtask(&["bless", "target/leg.zip"]).exits(0), "accepted 1 change ");
    sandbox.shell("git diff --exit-code HEAD~").exits(0);
}

mod full_tier {
    use std::net::{TcpListener, TcpStream};
    use std::process::Stdio;

    use super::*;
    use crate::leftovers::eventually;

    #[test]
    #[ignore = "needs `cargo xtask test --tier full`"]
    fn a_published_image_is_pulled_by_its_digest_and_runs_on_both_architectures() {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let config = format!(
            "version: 0.1\nstorage: {{filesystem: {{rootdirectory: /tmp/r}}}}\nhttp: {{addr: '{address}'}}"
        );
        let script =
            r#"echo "$0" >/tmp/c.yml; docker-registry serve /tmp/c.yml >/dev/null 2>&1 & cat"#;
        let image = image("test-registry");
        let mut registry = engine().run();
        // It lives as long as its input.
        let registry =
            registry.args(["--interactive", "--network=host", &image, "sh", "-c", script, &config]);
        let mut registry = registry.stdin(Stdio::piped()).spawn().unwrap();
        eventually("the registry listened", || TcpStream::connect(address).is_ok());

        let sandbox = Sandbox::with(&["cuda-12", "nogpu"]);
        sandbox.edit(
            "manifests/platforms/nogpu.toml",
            "apis =",
            "environment.UCX_A = 'a \"$b\\'\napis =",
        );
        let publish =
            || sandbox.xtask(&["publish", "--insecure", "--registry", &format!("{address}/Team")]);
        assert_says(&publish().arg("--platform=cuda-12").exits(2), "--proprietary");
        assert_says(
            &publish().args(["--arch=amd64", "--arch=arm64"]).exits(0),
            "cuda-12 has libraries that may not",
        );
        let lock = fs::read_to_string(sandbox.path("manifests/images.lock")).unwrap();
        assert!(!lock.contains("cuda-12"));
        let value = |key: &str| {
            lock.lines()
                .find_map(|line| line.strip_prefix(&format!("{key} = ")))
                .unwrap()
                .trim_matches('"')
        };
        assert_ne!(value("x86_64"), value("aarch64"));

        let reference = value("reference");
        for arch in ["x86_64", "aarch64"] {
            sandbox
                .misfire(&[
                    "run",
                    "--arch",
                    arch,
                    "--image",
                    reference,
                    "--filter=*/dlopen/valid",
                    "--out=run.json",
                ])
                .exits(0);
            let run = read_json(&sandbox.path("run.json"));
            assert_eq!(
                (&run["arch"], &run["settings"]["UCX_A"]),
                (&json!(arch), &json!("a \"$b\\"))
            );
            assert_says(
                &engine().command(&["image", "inspect", reference]).exits(0),
                "org.opencontainers.image.title",
            );
            engine().command(&["rmi", reference]).exits(0);
        }
        drop(registry.stdin.take());
        registry.wait().unwrap();
    }
}
