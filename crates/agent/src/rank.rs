//! The two processes between a launcher and a probe.
//!
//! When one rank dies, a launcher kills the others wherever they happen to be, which would make
//! their outcomes a race. So the launcher only gets a stand-in to kill. The stand-in's child, the
//! keeper, is out of the launcher's reach: it lets the probe finish what it was doing, and records
//! how the probe ended and whether the launcher had ended the job.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{self, Command, ExitCode, ExitStatus, Stdio};
use std::{env, thread};

use anyhow::{Context, Result};
use misfire_protocol::{
    Death, Event, LAUNCH_DIR_VARIABLE, LaunchFiles, RANK_VARIABLE, RANK_VARIABLES,
};
use rustix::process::{Resource, Rlimit, Signal, kill_current_process_group, setrlimit, setsid};

fn launch_and_rank() -> Result<(LaunchFiles, usize)> {
    let dir = env::var_os(LAUNCH_DIR_VARIABLE).context("the launcher dropped the environment")?;
    let rank = RANK_VARIABLES.iter().find_map(|name| env::var(name).ok());
    Ok((LaunchFiles(dir.into()), rank.context("the launcher gave no rank")?.parse()?))
}

pub fn stand_in(probe: &[OsString]) -> Result<ExitCode> {
    let (files, rank) = launch_and_rank()?;
    let output = File::create(files.output(rank))?;
    let mut keeper = Command::new(env::current_exe()?)
        .arg("keep")
        .args(probe)
        .env(RANK_VARIABLE, rank.to_string())
        .stdin(Stdio::piped())
        .stdout(output.try_clone()?)
        .stderr(output)
        .spawn()?;
    // The keeper sees this pipe close when the launcher kills the stand-in.
    let _lifeline = keeper.stdin.take();
    end_like(keeper.wait()?)
}

pub fn keep(probe: &[OsString]) -> Result<ExitCode> {
    let (files, rank) = launch_and_rank()?;

    let (program, arguments) = probe.split_first().context("no probe was named")?;

    setsid()?;
    setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;

    let events = File::options().append(true).open(files.events(rank))?;
    let events: &File = Box::leak(Box::new(events));
    let mut child = Command::new(program).args(arguments).stdin(Stdio::null()).spawn()?;
    append(events, &Event::Started { pid: child.id() })?;

    thread::spawn(move || {
        io::copy(&mut io::stdin(), &mut io::sink()).and_then(|_| append(events, &Event::Dismissed))
    });
    // The agent locks the task for as long as it lives, so no rank outlasts even a killed agent.
    let task = File::open(files.task())?;
    thread::spawn(move || task.lock_shared().map(|()| kill_current_process_group(Signal::KILL)));

    let status = child.wait()?;
    let death = match status.signal() {
        Some(number) => Death::Signal(signal_name(number).to_owned()),
        None => Death::Exit(status.code().unwrap_or_default()),
    };
    append(events, &Event::Died(death))?;
    end_like(status)
}

fn signal_name(number: i32) -> &'static str {
    signal_hook::low_level::signal_name(number).unwrap_or("unknown-signal")
}

fn append(mut events: &File, event: &Event) -> io::Result<()> {
    events.write_all((serde_json::to_string(event)? + "\n").as_bytes())
}

/// Passes a failure on, so that the launcher reacts as it would to the rank itself.
fn end_like(status: ExitStatus) -> ! {
    process::exit(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1))
}
