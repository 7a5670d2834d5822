//! The host's side of the conversation with the agent.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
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

/// What the host does while the agent works.
pub struct Conversation<'a> {
    pub job: &'a Job,
    /// Stops the job unless it accepts what the agent has found.
    pub approve: &'a dyn Fn(&Inventory) -> Result<()>,
    pub log: &'a Log,
    pub bar: &'a ProgressBar,
}

pub type Obey<'a> = &'a mut dyn FnMut(PeerOrder) -> Result<()>;

impl Conversation<'_> {
    /// Starts the agent with `command` and has it carry out the job.
    pub fn hold(&self, command: &mut Command, obey: Obey) -> Result<Answers> {
        let Conversation { job, log, .. } = *self;
        let request = serde_json::to_string(job)? + "\n";
        system::start_own_group(command);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log.stdio()?);
        let mut child = command.spawn().context("could not start the agent")?;
        let (mut input, output) =
            child.stdin.take().zip(child.stdout.take()).expect("both are piped");

        // The agent cleans up and exits when its input closes, which also covers this process's death.
        let (answer, to_answer) = mpsc::channel::<()>();
        thread::spawn(move || {
            input.write_all(request.as_bytes())?;
            to_answer.iter().try_for_each(|()| input.write_all(b"\n"))
        });
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            BufReader::new(output).lines().try_for_each(|line| sender.send(line))
        });

        let answers =
            self.listen(&lines, &mut move |order| obey(order).and_then(|()| Ok(answer.send(())?)));
        let Some(status) = child.wait_timeout(QUICK)? else {
            child.kill()?;
            child.wait()?;
            return answers.and(Err(log.failure("the agent did not exit")));
        };
        match status.code() {
            Some(KILLED) => answers.context("the container was killed"),
            _ => answers,
        }
    }

    fn next_line(&self, lines: &Receiver<io::Result<String>>) -> Result<String> {
        let start = Instant::now();
        while start.elapsed() < SILENCE_DEADLINE + self.longest_program() {
            interrupt::check()?;
            match lines.recv_timeout(POLL) {
                Ok(line) => return Ok(line?),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    bail!(self.log.failure("the agent ended before it had finished"))
                }
            }
        }
        bail!(self.log.failure("the agent stopped answering"))
    }

    fn longest_program(&self) -> Duration {
        let timeouts =
            self.job.programs.iter().map(|program| program.timeout * self.job.slowness + SLOW);
        timeouts.max().unwrap_or_default()
    }

    fn listen(&self, lines: &Receiver<io::Result<String>>, obey: Obey) -> Result<Answers> {
        let Conversation { job, approve, bar, .. } = *self;
        let cases = job.cases.iter().map(|case| &case.id);
        let ids = Vec::from_iter(cases.chain(job.programs.iter().map(|program| &program.id)));
        let mut inventory = Inventory::default();
        let mut observations = BTreeMap::new();
        loop {
            let line = self.next_line(lines)?;
            match serde_json::from_str(&line).with_context(|| format!("the agent said: {line}"))? {
                Report::Inventory(found) => {
                    approve(&found)?;
                    inventory = found;
                }
                Report::Observed { id, observation } => {
                    bar.set_message(format!("{}/{} {id}", observations.len() + 1, ids.len()));
                    observations.insert(id, observation);
                }
                Report::Peer(order) => obey(order)?,
                Report::Failed { message } => bail!(message),
                Report::Finished { launches } => {
                    let missing = ids.iter().find(|id| !observations.contains_key(**id));
                    ensure!(missing.is_none(), "the agent left out {missing:?}");
                    return Ok(Answers { inventory, observations, launches });
                }
            }
        }
    }
}
