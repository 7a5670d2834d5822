//! Finds what a run has going, by a mark in its environment.

use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;
use std::{fs, thread};

use misfire::machine::process::output;

use crate::sandbox::*;

/// The command lines of the processes, in any container, whose environment has this mark.
pub fn marked_processes(mark: &str) -> Vec<String> {
    let read = |process: fs::DirEntry| {
        let text = |file| {
            Some(String::from_utf8_lossy(&fs::read(process.path().join(file)).ok()?).into_owned())
        };
        text("environ")?.contains(mark).then(|| text("cmdline"))?
    };
    fs::read_dir("/proc").unwrap().flatten().filter_map(read).collect()
}

/// Tells this test's containers from those of the tests beside it.
pub fn mark() -> String {
    format!("MARK_{}_", std::process::id())
}

impl Sandbox {
    pub fn marking(self, platform: &str) -> Self {
        let file = format!("manifests/platforms/{platform}.toml");
        let text = fs::read_to_string(self.path(&file)).unwrap();
        let table = if text.contains("[environment]") { text } else { text + "\n[environment]\n" };
        self.write(
            file,
            &table.replace("[environment]", &format!("[environment]\n{} = \"1\"", mark())),
        );
        self
    }
}

pub fn marked_containers() -> Vec<String> {
    let engine = engine();
    let ids = output(&mut engine.command(&[
        "ps",
        "--all",
        "--quiet",
        "--filter=label=misfire.container",
    ]));
    let is_marked = |id: &&str| {
        output(&mut engine.command(&["inspect", id])).is_ok_and(|text| text.contains(&mark()))
    };
    ids.unwrap().lines().filter(is_marked).map(str::to_owned).collect()
}

#[track_caller]
pub fn eventually(what: &str, holds: impl Fn() -> bool) {
    let held = (0..6000).any(|_| {
        thread::sleep(Duration::from_millis(50));
        holds()
    });
    assert!(held, "it never happened that {what}");
}

/// A program under test that has got going.
pub struct Running(pub Child);

impl Running {
    #[track_caller]
    pub fn until(command: &mut Command, has_got_going: impl Fn() -> bool) -> Self {
        let running =
            Running(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap());
        eventually("the run got going", has_got_going);
        running
    }

    /// Until a rank is at work in a marked container.
    #[track_caller]
    pub fn until_ranks_run(command: &mut Command) -> Self {
        Self::until(command, || {
            marked_processes(&mark()).iter().any(|line| line.contains("monitor"))
        })
    }

    pub fn signal(self, name: &str) -> Self {
        Command::new("sh").args(["-c", &format!("kill -s {name} {}", self.0.id())]).exits(0);
        self
    }

    pub fn kill(mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> String {
        let Output { status, stdout, stderr } = self.0.wait_with_output().unwrap();
        let printed = String::from_utf8([stderr, stdout].concat()).unwrap();
        assert_eq!(status.code(), Some(code), "{printed}");
        printed
    }
}
