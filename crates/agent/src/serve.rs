//! Carries out one job for the host.

use std::io::{self, Write};
use std::process::{self, ExitCode};
use std::thread;

use anyhow::{Context, Result};
use misfire_protocol::{Job, Report};

use crate::launch::Launcher;
use crate::programs::Programs;
use crate::{inventory, schedule};

pub fn serve() -> Result<ExitCode> {
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    let job: Job = serde_json::from_str(&line).context("could not read the job")?;

    // Ranks outlive their launcher, and something has to reap them.
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
    let launcher: &Launcher = Box::leak(Box::new(Launcher::new(Programs::find(&job)?)));

    // The host holds standard input open, so its end means that nobody is waiting any more,
    // however the host died.
    thread::spawn(|| {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        launcher.cancel();
    });

    let result = inventory::take(launcher, &job.apis).and_then(|inventory| {
        send(&Report::Inventory(inventory.clone()))?;
        schedule::run(launcher, &job, &inventory, &|id, observation| {
            send(&Report::Observed { id: id.to_owned(), observation })
        })
    });
    let (report, code) = match result {
        Ok(()) => (Report::Finished { launches: launcher.launches() }, 0),
        Err(error) => (Report::Failed { message: format!("{error:#}") }, 2),
    };
    send(&report)?;
    process::exit(code)
}

fn send(report: &Report) -> Result<()> {
    Ok(writeln!(io::stdout().lock(), "{}", serde_json::to_string(report)?)?)
}
