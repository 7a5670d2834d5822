//! Carries out one job for the host.

use std::io;
use std::process::{self, ExitCode};
use std::sync::mpsc;
use std::thread;

use anyhow::{Context, Result};
use misfire_protocol::{Job, Report};
use rustix::process::{getpid, set_child_subreaper};

use crate::job::{inventory, schedule};
use crate::launch::launcher::Launcher;
use crate::launch::peer::Peer;
use crate::stack::programs::Programs;
use crate::sys::host::send;
use crate::sys::processes;

pub fn serve() -> Result<ExitCode> {
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    let job: Job = serde_json::from_str(&line).context("could not read the job")?;

    // Ranks outlive their launcher, and something has to reap them. A container's first process
    // does so anyway, which is as well, since qemu cannot pass the request on.
    if !getpid().is_init() {
        set_child_subreaper(Some(getpid())).context(
            "could not adopt orphaned ranks; under qemu, use --image rather than --host",
        )?;
    }
    let (result, swept) = (carry_out(&job), processes::end_orphans());
    let (report, code) = match result.and_then(|launches| swept.map(|()| launches)) {
        Ok(launches) => (Report::Finished { launches }, 0),
        Err(error) => (Report::Failed { message: format!("{error:#}") }, 2),
    };
    send(&report)?;
    process::exit(code)
}

/// Returns the number of launches.
fn carry_out(job: &Job) -> Result<usize> {
    let (answer, answers) = mpsc::channel();
    let shared = job.stack.scratch.as_ref().filter(|_| job.stack.has_peer);
    let peer = shared.map(|scratch| Peer::new(scratch, answers)).transpose()?;
    let launcher = Launcher::new(Programs::find(job)?, job.slowness, peer);
    let launcher: &Launcher = Box::leak(Box::new(launcher));

    // The host holds standard input open, so its end means that nobody is waiting any more,
    // however the host died.
    thread::spawn(move || {
        io::stdin().lines().map_while(Result::ok).for_each(|_| answer.send(()).unwrap_or(()));
        launcher.cancel();
    });

    let inventory = job.inventory.clone().map_or_else(|| inventory::take(launcher, job), Ok)?;
    send(&Report::Inventory(inventory.clone()))?;
    schedule::run(launcher, job, &inventory, &|id, observation| {
        send(&Report::Observed { id: id.to_owned(), observation })
    })?;
    Ok(launcher.launches())
}
