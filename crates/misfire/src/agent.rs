//! The host's side of the conversation with the agent.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{io, thread};

use anyhow::{Context, Result, bail, ensure};
use indicatif::ProgressBar;
use misfire_protocol::{Inventory, Job, Observation, Report};
use wait_timeout::ChildExt;

use crate::host::process::{Log, QUICK};
use crate::host::system;

/// Longer than the agent's own deadline for a launch, so that its better message comes first.
const SILENCE_DEADLINE: Duration = Duration::from_secs(1200);

pub struct Answers {
    pub inventory: Inventory,
    pub observations: BTreeMap<String, Observation>,
    pub launches: usize,
}

/// Starts the agent with `command` and has it carry out `job`, provided that `approve` accepts
/// what it finds there.
pub fn converse(
    command: &mut Command,
    job: &Job,
    approve: &dyn Fn(&Inventory) -> Result<()>,
    log: &Log,
    bar: &ProgressBar,
) -> Result<Answers> {
    let request = serde_json::to_string(job)? + "\n";
    system::shield_from_interrupts(command);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log.stdio()?);
    let mut child = command.spawn().context("could not start the agent")?;
    let (mut input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");

    // The agent cleans up and exits when its input closes, which also covers this process's death.
    let (hang_up, until_hung_up) = mpsc::channel::<()>();
    thread::spawn(move || input.write_all(request.as_bytes()).map(|()| until_hung_up.recv()));
    let (sender, lines) = mpsc::channel();
    thread::spawn(move || BufReader::new(output).lines().try_for_each(|line| sender.send(line)));

    let answers = listen(&lines, job, approve, log, bar);
    drop(hang_up);
    if child.wait_timeout(QUICK)?.is_none() {
        child.kill()?;
        child.wait()?;
        return answers.and(Err(log.failure("the agent did not exit")));
    }
    answers
}

fn listen(
    lines: &Receiver<io::Result<String>>,
    job: &Job,
    approve: &dyn Fn(&Inventory) -> Result<()>,
    log: &Log,
    bar: &ProgressBar,
) -> Result<Answers> {
    let mut inventory = Inventory::default();
    let mut observations = BTreeMap::new();
    loop {
        let line = lines.recv_timeout(SILENCE_DEADLINE).map_err(|error| match error {
            RecvTimeoutError::Timeout => log.failure("the agent stopped answering"),
            RecvTimeoutError::Disconnected => log.failure("the agent ended before it had finished"),
        })??;
        match serde_json::from_str(&line).with_context(|| format!("the agent said: {line}"))? {
            Report::Inventory(found) => {
                approve(&found)?;
                inventory = found;
            }
            Report::Observed { id, observation } => {
                bar.set_message(format!("{}/{} {id}", observations.len() + 1, job.cases.len()));
                observations.insert(id, observation);
            }
            Report::Failed { message } => bail!(message),
            Report::Finished { launches } => {
                let missing = job.cases.iter().find(|case| !observations.contains_key(&case.id));
                ensure!(missing.is_none(), "the agent left out {:?}", missing.map(|case| &case.id));
                return Ok(Answers { inventory, observations, launches });
            }
        }
    }
}
