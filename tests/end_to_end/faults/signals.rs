//! Nothing outlives a run, however it ends.

use std::fs;
use std::io::{self, Write};
use std::process::Stdio;

use misfire::machine::process::output;

use super::*;

#[test]
#[ignore = "needs `cargo xtask test`"]
fn killing_misfire_ends_its_ranks_on_the_host_and_removes_their_files() {
    let sandbox = Sandbox::with(&[]);
    let scratch = tempfile::tempdir().unwrap();
    let mark = format!("TMPDIR={}", scratch.path().display());
    let ranks_run = || marked_processes(&mark).iter().any(|line| line.contains("monitor"));
    Running::until(sandbox.run_on_host("mpi/init/*").env("TMPDIR", scratch.path()), ranks_run)
        .kill();

    eventually("every process ended", || marked_processes(&mark).is_empty());
    assert_eq!(fs::read_dir(&scratch).unwrap().count(), 0);
    assert!(!sandbox.path("run.json").exists());
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn open_mpi_keeps_its_shared_memory_in_the_launchs_own_folder() {
    let sandbox = Sandbox::with(&[]);
    let scratch = tempfile::tempdir().unwrap();
    let entries = |dir| fs::read_dir(dir).into_iter().flatten().flatten();
    let holds_a_segment = || {
        let mut files = entries(scratch.path().to_owned()).flat_map(|dir| entries(dir.path()));
        files.any(|file| file.file_name().to_string_lossy().starts_with("sm_segment"))
    };
    let mut run = sandbox.run_on_host("mpi/p2p/MPI_Ssend/to-self");
    Running::until(run.env("TMPDIR", scratch.path()), holds_a_segment).kill();
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn an_interrupted_run_says_so_and_leaves_nothing() {
    let sandbox = Sandbox::with(&["mpich-4"]).marking("mpich-4");
    for signal in ["INT", "TERM"] {
        let printed =
            Running::until_ranks_run(&mut sandbox.xtask(&LONG_RUN)).signal(signal).exits(2);
        assert!(
            printed.ends_with("error: interrupted\n") && marked_containers().is_empty(),
            "{printed}"
        );
        assert_nothing_is_left(&sandbox, "mpich-4");
    }
    Running::until_ranks_run(&mut sandbox.xtask(&LONG_RUN)).kill();
    assert_nothing_is_left(&sandbox, "mpich-4");
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn an_interrupted_build_leaves_no_container_and_no_layer() {
    for signal in ["INT", "TERM"] {
        // A mirror that never answers holds the build still.
        let (sandbox, mirror) = (with_unbuilt_image(), TcpListener::bind("127.0.0.1:0").unwrap());
        let running = Running::until(sandbox.xtask(&["ci"]).envs(mirror_at(&mirror, "")), || true);
        let _connection = mirror.accept().unwrap();
        let log =
            fs::read_to_string(sandbox.run_manifest("").with_file_name("logs/unbuilt.build.log"));
        let owners = misfire::util::files::list(
            &misfire::machine::cache::folder().unwrap().join("misfire-runs"),
            "lock",
        )
        .unwrap();
        let inputs = |lock: &std::path::PathBuf| {
            fs::read_dir(lock.with_extension("")).into_iter().flatten().flatten()
        };
        let is_ours = |lock: &_| {
            inputs(lock).any(|dir| {
                let sources =
                    fs::read_to_string(dir.path().join("chosen.list")).unwrap_or_default();
                sources.contains(&mirror.local_addr().unwrap().to_string())
            })
        };
        let lock = owners.into_iter().find(is_ours).unwrap_or_else(|| panic!("{log:?}"));
        let filter =
            format!("--filter=label=misfire.scaffold={}", lock.file_stem().unwrap().display());
        let made = || {
            ["ps", "images"]
                .map(|list| {
                    output(&mut engine().command(&[list, "--all", "--quiet", &filter])).unwrap()
                })
                .concat()
        };

        assert_says(&running.signal(signal).exits(2), "error: interrupted");
        assert_eq!(made(), "");
        assert!(!lock.exists() && !lock.with_extension("").exists());
    }
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn an_interrupted_bless_leaves_each_baseline_old_or_new() {
    let platforms = ["cuda-12", "rocm-5"];
    for signal in ["INT", "TERM"] {
        let sandbox = Sandbox::with(&platforms);
        let left_over =
            |platform| sandbox.path(&format!("tests/snapshots/{ARCH}/{platform}/old.snap"));
        for platform in platforms {
            sandbox.write(sandbox.run_manifest(platform), &real_manifest(platform).to_string());
            sandbox.write(left_over(platform), "---\n---\nold/old/old/old => hang\n");
        }
        // A full pipe holds it at its first line, between the two platforms.
        let (mut reader, mut writer) = io::pipe().unwrap();
        writer.write_all(&[b' '; 1 << 16]).unwrap();
        let bless =
            sandbox.xtask(&["bless"]).stdout(writer).stderr(Stdio::piped()).spawn().unwrap();
        eventually("the first was blessed", || !left_over(platforms[0]).exists());
        let running = Running(bless).signal(signal);
        io::copy(&mut reader, &mut io::sink()).unwrap();
        assert_says(&running.exits(2), "error: interrupted");

        let printed = sandbox.xtask(&["verify"]).exits(1);
        assert_says(&printed, "cuda-12  ok");
        assert_says(
            &printed,
            "rocm-5 (x86_64): 1 outcome changed".replace("x86_64", ARCH).as_str(),
        );
    }
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn after_a_kill_the_next_run_cleans_up_and_keeps_what_had_finished() {
    let sandbox = Sandbox::with(&["cuda-12", "mpich-4"]).marking("mpich-4");
    let ci = || sandbox.xtask(&["ci", "--filter", "{cuda/driver/*,mpi/init/*}"]);
    let running = Running::until_ranks_run(&mut ci());
    // Stopped, it cannot notice that its input has closed.
    let container = marked_containers().remove(0);
    engine().command(&["kill", "--signal=STOP", &container]).exits(0);
    running.kill();

    let printed = ci().exits(0);
    assert_says(&printed, &format!("cuda-12 ({ARCH}) is kept from the run that was cut short"));
    assert!(!printed.contains("on cuda-12") && printed.contains("on mpich-4"), "{printed}");
    assert!(marked_containers().is_empty());
    assert_says(&ci().exits(0), "on cuda-12");
}
