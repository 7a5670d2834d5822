//! Nothing outlives a run, however it ends.

use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use crate::sandbox::*;

/// The command lines of the processes, in any container, whose environment has this mark.
fn marked_processes(mark: &str) -> Vec<String> {
    let read = |process: fs::DirEntry| {
        let text = |file| {
            Some(String::from_utf8_lossy(&fs::read(process.path().join(file)).ok()?).into_owned())
        };
        text("environ")?.contains(mark).then(|| text("cmdline"))?
    };
    fs::read_dir("/proc").unwrap().flatten().filter_map(read).collect()
}

#[track_caller]
fn eventually(what: &str, holds: impl Fn() -> bool) {
    let held = (0..2400).any(|_| {
        thread::sleep(Duration::from_millis(50));
        holds()
    });
    assert!(held, "it never happened that {what}");
}

fn kill_once(command: &mut Command, running: impl Fn() -> bool) {
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    eventually("the run got going", running);
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn killing_misfire_ends_its_ranks_on_the_host_and_removes_their_files() {
    let sandbox = Sandbox::with(&[]);
    let scratch = tempfile::tempdir().unwrap();
    let mark = format!("TMPDIR={}", scratch.path().display());
    let ranks_run = || marked_processes(&mark).iter().any(|line| line.contains("keep"));
    kill_once(sandbox.run_on_host("mpi/init/*").env("TMPDIR", scratch.path()), ranks_run);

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
    kill_once(run.env("TMPDIR", scratch.path()), holds_a_segment);
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn killing_misfire_removes_its_container() {
    let sandbox = Sandbox::with(&["mpich-4"]);
    let mark = format!("MARK_{}", std::process::id());
    sandbox.edit(
        "manifests/platforms/mpich-4.toml",
        "[environment]",
        &format!("[environment]\n{mark} = \"1\""),
    );
    let exists = || {
        let ids = engine()
            .command(&["ps", "--all", "--quiet", "--filter", "label=misfire.container"])
            .output()
            .unwrap();
        String::from_utf8(ids.stdout).unwrap().lines().any(|id| {
            String::from_utf8(engine().command(&["inspect", id]).output().unwrap().stdout)
                .unwrap()
                .contains(&mark)
        })
    };
    kill_once(
        &mut sandbox.misfire(&["run", "--platform", "mpich-4", "--isolate", "--out", "run.json"]),
        exists,
    );
    eventually("the container went", || !exists());
}
