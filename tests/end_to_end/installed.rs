//! misfire without its checkout.

use crate::in_image::in_image;
use crate::sandbox::*;

/// `init`, `ci`, `bless` and `diff` in an empty folder, with none of this repository's tools.
fn do_the_main_job(sandbox: &Sandbox, setting: &str) {
    let script = format!(
        "unset MISFIRE_PROJECT; export PATH=\"$PWD/bin:$PATH\"; {setting}; cd \"$(mktemp -d \"$PWD/../émpty XXXXXX\")\"; trap 'rm -r \"$PWD\"' EXIT
         misfire diff openmpi-5 mpich-4 | grep -q regression
         misfire init; sed -i 's|^# filter = .*|filter = \"{OFF_BY_ONE}\"|' misfire.toml
         misfire ci; misfire bless; cat tests/snapshots/*/mpich-4/*.snap; misfire ci"
    );
    let printed = sandbox.shell(&script).exits(0);
    assert_says(
        &printed,
        &format!("{OFF_BY_ONE}\n  mpich-4    MPI_ERR_RANK\n  openmpi-5  success"),
    );
    assert_says(&printed, &format!("---\n{OFF_BY_ONE} => MPI_ERR_RANK\n\nThe outcome differs"));
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn the_tarball_needs_no_checkout_and_no_rust() {
    let sandbox = Sandbox::with(&[]);
    sandbox.xtask(&["dist"]).exits(0);
    let tarball = format!("target/dist/misfire-{}-{ARCH}.tar.gz", misfire::VERSION);
    assert!(sandbox.path(&tarball).metadata().unwrap().len() < 25_000_000);
    let listing = sandbox.shell(&format!("tar -xvf {tarball}")).exits(0);
    for file in [
        "man1/misfire-check.1",
        "completions/misfire",
        "_misfire",
        "misfire/mpi.h",
        "probe-mpich.so",
        "share/doc/misfire/LICENSE-MIT",
    ] {
        assert_says(&listing, file);
    }
    let newest =
        "cat bin/* lib/misfire/* | grep -aoE 'GLIBC_2\\.[0-9]+' | cut -d. -f2 | sort -n | tail -1";
    assert!(sandbox.shell(newest).exits(0).trim().parse::<u32>().unwrap() <= 28);
    do_the_main_job(
        &sandbox,
        "for tool in cargo rustc; do ln -s /bin/false bin/$tool; done; export MISFIRE_CACHE=\"$PWD/cache\"",
    );

    // No checkout is within a container's reach.
    let script = format!(
        "cd /tmp; export HOME=/nowhere; PATH=/mounted/bin:$PATH; misfire run --host --filter {OFF_BY_ONE} --out run.json
         misfire diff run.json openmpi-5 || echo exit $?"
    );
    let printed = in_image("mpich-4", &sandbox.path(""), &script).exits(0);
    assert!(
        printed.contains("MPI_ERR_RANK -> success") && printed.ends_with("exit 1\n"),
        "{printed}"
    );

    let script = "cd /tmp; /mounted/bin/misfire run --host --gpu --filter 'cuda/*' --out run.json";
    assert_says(
        &in_image("cuda-12", &sandbox.path(""), script).exits(2),
        "neither CUDA nor HIP finds one",
    );
}

mod full_tier {
    use super::*;

    #[test]
    #[ignore = "needs `cargo xtask test --tier full`"]
    fn cargo_install_carries_what_it_needs() {
        let (sandbox, name) = (Sandbox::with(&[]), format!("misfire-test-{}", std::process::id()));
        let script = format!(
            "origin=$(mktemp -d)/{name}; mkdir $origin
             (cd \"$CHECKOUT\"; git ls-files -z --cached --others --exclude-standard | tar -c --null -T - --ignore-failed-read) | tar -x -C $origin
             (cd $origin; git init -q; git add -A; git -c user.name=test -c user.email=test@example.org commit -qm test)
             cargo install --debug --locked --git file://$origin misfire --root . --target-dir \"$BUILT\"
             rm -rf $(dirname $origin) \"${{CARGO_HOME:-$HOME/.cargo}}\"/git/*/{name}-*"
        );
        let mut install = sandbox.shell(&script);
        install.env("CHECKOUT", misfire::machine::sources::checkout());
        // The dependencies are kept for the next run. misfire's crates come from a new place each time.
        install.env("BUILT", concat!(env!("CARGO_TARGET_TMPDIR"), "/install"));
        install.envs([("CARGO_PROFILE_DEV_OPT_LEVEL", "0"), ("CARGO_PROFILE_DEV_DEBUG", "false")]);
        install.exits(0);
        let cache = tempfile::tempdir().unwrap();
        do_the_main_job(&sandbox, &format!("export MISFIRE_CACHE={}", cache.path().display()));
    }
}
