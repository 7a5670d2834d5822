//! Building images, and failing to.

use std::env;

use crate::sandbox::*;

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_second_run_builds_nothing_and_shows_how_platforms_differ() {
    let sandbox = Sandbox::with(&["mpich-4", "openmpi-5"]);
    let printed = sandbox.xtask(&["ci", "--filter", OFF_BY_ONE]).exits(0);
    assert!(!printed.contains("building") && !printed.contains("getting"), "{printed}");
    assert_says(
        &printed,
        &format!("{OFF_BY_ONE}\n  mpich-4    MPI_ERR_RANK\n  openmpi-5  success\n"),
    );
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_platform_that_cannot_be_built_does_not_stop_the_others() {
    let sandbox = Sandbox::with(&["mpich-4", "nogpu"]);
    sandbox.write(sandbox.run_manifest("mpich-4"), &real_manifest("mpich-4").to_string());
    sandbox.edit("manifests/platforms/mpich-4.toml", "\"mpich\"", "\"mpihc\"");

    let printed = sandbox.xtask(&["ci"]).exits(2);
    assert_says(&printed, "could not build the image for mpich-4");
    assert_says(&printed, "Unable to locate package mpihc");
    assert_says(&printed, "manifests/platforms/mpich-4.toml:6");
    assert_says(&printed, "nogpu    ok");
    assert!(!sandbox.run_manifest("mpich-4").exists(), "the earlier run's manifest must go");
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn another_library_than_the_declared_one_gives_no_results() {
    let sandbox = Sandbox::with(&["mpich-4"]);
    sandbox.edit("manifests/platforms/mpich-4.toml", "MPICH Version: 4.*", "MVAPICH*");
    assert_says(&sandbox.xtask(&["ci"]).exits(2), "mpi should be `MVAPICH*`, but /usr/lib/");
    assert!(!sandbox.run_manifest("mpich-4").exists());
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn an_image_keeps_neither_the_proxy_nor_the_ca_bundle() {
    let name = format!("secrets-{}", std::process::id());
    let needle = format!("needle-{}", std::process::id());
    let sandbox = Sandbox::with(&[]);
    sandbox.write(
        format!("manifests/platforms/{name}.toml"),
        "description = ''\ntier = 'full'\nbase = 'debian:trixie-slim'\napis = ['opencl']\n\
         packages.apt = ['hello']\n",
    );
    let bundle =
        misfire::machine::network::ca_bundle().map(|path| std::fs::read_to_string(path).unwrap());
    sandbox.write("ca.crt", &format!("{}\n# {needle}\n", bundle.unwrap_or_default()));
    sandbox
        .misfire(&["run", "--platform", &name, "--filter", "*/dlopen/*", "--out", "run.json"])
        .env("SSL_CERT_FILE", sandbox.path("ca.crt"))
        .env("no_proxy", format!("{},{needle}", env::var("no_proxy").unwrap_or_default()))
        .exits(0);

    let run = read_json(&sandbox.path("run.json"));
    let image = run["image"].as_str().unwrap();
    let saved = engine().command(&["save", image]).output().unwrap().stdout;
    engine().command(&["rmi", image]).exits(0);
    let saved = String::from_utf8_lossy(&saved);
    assert!(saved.contains("Package: hello"), "the layers are not searchable");
    assert!(!saved.contains(&needle));
}
