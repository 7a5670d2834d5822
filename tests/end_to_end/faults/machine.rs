//! The engine, the disk and the network let a run down.

use std::{env, fs};

use misfire::build::engine::read_only_mount;
use misfire::machine::process::output;
use serde_json::{Value, json};

use super::*;

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_container_is_confined_and_its_death_is_an_error() {
    let sandbox = Sandbox::with(&["mpich-4"]).marking("mpich-4");
    let running = Running::until_ranks_run(&mut sandbox.xtask(&LONG_RUN));
    let container = marked_containers().remove(0);
    let inspected: Value =
        serde_json::from_str(&output(&mut engine().command(&["inspect", &container])).unwrap())
            .unwrap();
    let limits = ["NetworkMode", "Privileged", "ReadonlyRootfs", "Memory", "PidsLimit"]
        .map(|key| &inspected[0]["HostConfig"][key]);
    assert_eq!(json!(limits), json!(["none", false, true, 8_u64 << 30, 4096]));
    assert!(inspected[0]["Mounts"].as_array().unwrap().iter().all(|mount| mount["RW"] == false));
    let status = engine().command(&["exec", &container, "cat", "/proc/1/status"]).exits(0);
    assert_says(&status, "CapEff:\t0000000000000000");
    assert_says(&status, "NoNewPrivs:\t1");

    engine().command(&["kill", &container]).exits(0);
    assert_says(&running.exits(2), "the container was killed");
    assert_nothing_is_left(&sandbox, "mpich-4");
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn losing_the_engine_is_an_error_that_names_it() {
    let sandbox = Sandbox::with(&["mpich-4"]).marking("mpich-4");
    let name = engine().kind.name();
    let real = sandbox.shell(&format!("command -v {name}")).exits(0);
    let stand_in = format!(
        "#!/bin/sh\n[ ! -e gone ] || {{ echo cannot connect to the daemon >&2; exit 1; }}\necho $$ >client\nexec {} \"$@\"",
        real.trim()
    );
    sandbox.write(format!("bin/{name}"), &stand_in);
    misfire::machine::system::share_with_everyone(&sandbox.path("bin")).unwrap();
    let path = format!("{}:{}", sandbox.path("bin").display(), env::var("PATH").unwrap());
    let running = Running::until_ranks_run(sandbox.xtask(&LONG_RUN).env("PATH", path));
    sandbox.shell("touch gone; kill -s KILL $(cat client)").exits(0);

    let printed = running.exits(2);
    assert_says(&printed, "the container engine has gone");
    assert_says(&printed, "cannot connect to the daemon");
    assert_nothing_is_left(&sandbox, "mpich-4");
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_second_run_in_one_checkout_is_refused_and_harms_nothing() {
    let sandbox = Sandbox::with(&["mpich-4"]).marking("mpich-4");
    let first = Running::until_ranks_run(&mut sandbox.xtask(&["ci", "--filter", "mpi/init/*"]))
        .signal("STOP");
    for command in ["ci", "bless", "verify"] {
        assert_says(&sandbox.xtask(&[command]).exits(2), "another run is using target/misfire");
    }
    assert_says(&first.signal("CONT").exits(0), "mpich-4  ok");
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn an_unreachable_mirror_is_an_error_that_keeps_its_password() {
    let sandbox = with_unbuilt_image();
    let closed = mirror_at(&TcpListener::bind("127.0.0.1:0").unwrap(), "user:hunter2@");
    let printed = sandbox.xtask(&["ci"]).envs(closed).exits(2);
    assert_says(&printed, "could not build the image for unbuilt");
    assert_says(&printed, "Failed to fetch");
    assert!(!printed.contains("hunter2"));
    sandbox.shell("grep -rq 'Failed to fetch' target; ! grep -r hunter2 target").exits(0);
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_base_that_cannot_be_had_is_asked_for_once() {
    let sandbox = Sandbox::with(&[]);
    let file = "description = ''\ntier = 'default'\nbase = 'absent'\napis = ['opencl']";
    for name in ["first", "second"] {
        sandbox.write(format!("manifests/platforms/{name}.toml"), file);
    }
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let printed = sandbox.xtask(&["ci"]).env("MISFIRE_REGISTRY", closed.to_string()).exits(2);
    assert_eq!(printed.matches("getting the base image absent").count(), 2, "{printed}");
    assert_says(&printed, "its base, absent, has already failed in this run");
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_secret_reaches_no_run_manifest() {
    let sandbox = Sandbox::with(&[]);
    let mut run =
        sandbox.misfire(&["run", "--platform=nogpu", "--filter=*/dlopen/valid", "--out=run.json"]);
    run.args(["--env=API_TOKEN=hunter2", "--env=UCX_A=http://me:hunter2@proxy/"]).exits(0);
    assert_eq!(
        read_json(&sandbox.path("run.json"))["settings"],
        json!({"UCX_A": "http://***@proxy/"})
    );
    assert!(!fs::read_to_string(sandbox.path("run.json")).unwrap().contains("hunter2"));
}

/// With a small disk in /small, and a folder that nobody can write in at /misfire.
fn on_a_small_disk(script: &str) -> String {
    let mut container = engine().run();
    let mount = read_only_mount(&provided("MISFIRE_TEST_UNPACKED"), "/misfire").unwrap();
    container.args([
        "--network=none",
        "--tmpfs=/small:size=256k",
        "--env=UCX_TLS=self,mm",
        "--mount",
        &mount,
    ]);
    let start = "run() { /misfire/bin/misfire run --host \"$@\" 2>&1; echo exit $?; }; cd /tmp";
    container
        .args([
            real_manifest("mpich-4")["image"].as_str().unwrap(),
            "sh",
            "-c",
            &format!("{start}; {script}"),
        ])
        .exits(0)
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_full_disk_damages_no_manifest_and_is_never_an_outcome() {
    let printed = on_a_small_disk(
        "echo earlier >/small/run.json; run --filter 'mpi/group/*' --out /tmp/fits.json >/dev/null
         cat /dev/zero >/small/filler; run --filter 'mpi/group/*' --out /small/run.json; cat /small/run.json; ls -A /small",
    );
    assert_says(&printed, "could not write /small/run.json\n  No space left on device");
    assert_says(&printed, "exit 2\nearlier\nfiller\nrun.json\n");

    let printed = on_a_small_disk(
        "head -c 190k /dev/zero >/small/filler; TMPDIR=/small run --filter 'mpi/p2p/*' --out run.json; ls -A /small /tmp",
    );
    assert_says(&printed.to_lowercase(), "no space left");
    assert_says(&printed, "exit 2\n/small:\nfiller\n\n/tmp:\n");
    assert!(!printed.contains("run.json"), "{printed}");
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn an_unwritable_output_folder_is_refused_before_any_work() {
    let printed = on_a_small_disk(
        "run --out /misfire/run.json; cd /misfire; bin/misfire ci 2>&1; echo exit $?",
    );
    assert_says(&printed, "error: cannot write /misfire/run.json\n  Read-only file system");
    assert_says(&printed, "error: cannot write in target/misfire\n  Read-only file system");
    assert!(printed.matches("exit 2").count() == 2 && !printed.contains("running"), "{printed}");
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_filter_that_matches_nothing_is_never_a_pass() {
    let sandbox = Sandbox::with(&["nogpu"]);
    assert_says(&sandbox.xtask(&["ci", "--filter", "MPI_Send"]).exits(2), "no scenario matches");
    assert_says(
        &sandbox.xtask(&["ci", "--filter", "mpi/*"]).exits(2),
        "no scenario of these platforms",
    );
}
