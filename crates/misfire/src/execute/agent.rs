//! The host's side of the conversation with the agent.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{io, thread};

use anyhow::{Context, Result, bail, ensure};
use indicatif::ProgressBar;
use misfire_protocol::{Inventory, Job, Observation, PeerOrder, Report};
use wait_timeout::ChildExt;

use crate::machine::process::{Log, QUICK, SLOW};
use crate::machine::{interrupt, system};

/// Longer than the agent's own deadline for a launch, so that its better message comes first.
const SILENCE_DEADLINE: Duration = Duration::from_secs(1200);

/// How an engine reports `SIGKILL`.
const KILLED: i32 = 137;
const POLL: Duration = Duration::from_millis(100);

pub struct Answers {
    pub inventory: Inventory,
    pub observations: BTreeMap<String, Observation>,
    pub launches: usize,
}

/// How the host treats an agent.
pub struct Conversation<'a> {
    /// Stops the work unless it accepts what the agent has found.
    pub approve: &'a dyn Fn(&Inventory) -> Result<()>,
    pub log: &'a Log,
}

pub type Obey<'a> = &'a mut dyn FnMut(PeerOrder) -> Result<()>;
pub type Work<'a, T> = &'a mut dyn FnMut(&mut Agent) -> Result<T>;

/// One that is running, and takes jobs.
pub struct Agent<'a> {
    conversation: &'a Conversation<'a>,
    obey: Obey<'a>,
    input: Sender<String>,
    lines: Receiver<io::Result<String>>,
    inventory: Inventory,
}

impl Conversation<'_> {
    /// Starts the agent with `command`, for as long as `work` takes.
    pub fn hold<T>(&self, command: &mut Command, obey: Obey, work: Work<T>) -> Result<T> {
        system::start_own_group(command);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(self.log.stdio()?);
        let mut child = command.spawn().context("could not start the agent")?;
        let (mut pipe, output) =
            child.stdin.take().zip(child.stdout.take()).expect("both are piped");

        // The agent cleans up and exits when its input closes, which also covers this process's death.
        let (input, to_send) = mpsc::channel::<String>();
        thread::spawn(move || to_send.iter().try_for_each(|line| writeln!(pipe, "{line}")));
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            BufReader::new(output).lines().try_for_each(|line| sender.send(line))
        });

        let inventory = Inventory::default();
        let result = work(&mut Agent { conversation: self, obey, input, lines, inventory });
        let Some(status) = child.wait_timeout(QUICK)? else {
            child.kill()?;
            child.wait()?;
            return result.and(Err(self.log.failure("the agent did not exit")));
        };
        match status.code() {
            Some(KILLED) => result.context("the container was killed"),
            _ => result,
        }
    }
}

impl Agent<'_> {
    /// `bar` counts the results.
    pub fn carry_out(&mut self, job: &Job, bar: &ProgressBar) -> Result<Answers> {
        // If it has gone, its output says why.
        let _gone = self.input.send(serde_json::to_string(job)?);
        let cases = job.cases.iter().map(|case| &case.id);
        let ids = Vec::from_iter(cases.chain(job.programs.iter().map(|program| &program.id)));
        let timeouts = job.programs.iter().map(|program| program.timeout * job.slowness + SLOW);
        let deadline = SILENCE_DEADLINE + timeouts.max().unwrap_or_default();
        let mut observations = BTreeMap::new();
        loop {
            let line = self.next_line(deadline)?;
            match serde_json::from_str(&line).with_context(|| format!("the agent said: {line}"))? {
                Report::Inventory(found) => {
                    (self.conversation.approve)(&found)?;
                    self.inventory = found;
                }
                Report::Observed { id, observation } => {
                    bar.set_message(format!("{}/{} {id}", observations.len() + 1, ids.len()));
                    observations.insert(id, observation);
                }
                Report::Peer(order) => {
                    (self.obey)(order)?;
                    self.input.send(String::new())?;
                }
                Report::Failed { message } => bail!(message),
                Report::Finished { launches } => {
                    let missing = ids.iter().find(|id| !observations.contains_key(**id));
                    let missing = missing.filter(|_| !job.is_search);
                    ensure!(missing.is_none(), "the agent left out {missing:?}");
                    let inventory = self.inventory.clone();
                    return Ok(Answers { inventory, observations, launches });
                }
            }
        }
    }

    fn next_line(&self, deadline: Duration) -> Result<String> {
        let (start, log) = (Instant::now(), self.conversation.log);
        while start.elapsed() < deadline {
            interrupt::check()?;
            match self.lines.recv_timeout(POLL) {
                Ok(line) => return Ok(line?),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    bail!(log.failure("the agent ended before it had finished"))
                }
            }
        }
        bail!(log.failure("the agent stopped answering"))
    }
}
