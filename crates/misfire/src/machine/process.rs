//! Runs other programs, each with a deadline and with its output in a file.

use std::fs::{self, File};
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use indicatif::ProgressBar;
use wait_timeout::ChildExt;

use super::{interrupt, system};
use crate::util::files::{self, shown};
use crate::util::text::{plain, without_credentials};

/// For a question to a tool that is working normally.
pub const QUICK: Duration = Duration::from_secs(120);
/// For downloading, installing and compiling.
pub const SLOW: Duration = Duration::from_secs(2 * 3600);

const GRACE: Duration = Duration::from_secs(5);
const EVIDENCE_LINES: usize = 12;

/// The output of one step.
pub struct Log {
    path: PathBuf,
    file: File,
}

impl Log {
    pub fn create(dir: &Path, name: &str) -> Result<Self> {
        let path = dir.join(format!("{name}.log"));
        let file = fs::create_dir_all(dir).and_then(|()| File::create(&path));
        Ok(Log { file: file.with_context(|| format!("could not write {}", path.display()))?, path })
    }

    pub fn stdio(&self) -> Result<Stdio> {
        Ok(self.file.try_clone()?.into())
    }

    pub fn run(&self, command: &mut Command, deadline: Duration, bar: &ProgressBar) -> Result<()> {
        self.run_keeping_stdout(command.stdout(self.stdio()?), deadline, bar)
    }

    /// For a command whose standard output the caller has sent elsewhere.
    pub fn run_keeping_stdout(
        &self,
        command: &mut Command,
        deadline: Duration,
        bar: &ProgressBar,
    ) -> Result<()> {
        let status = self.status(command, deadline, bar)?;
        ensure!(
            status.success(),
            self.failure(&format!("{} ended with {status}", program_name(command)))
        );
        Ok(())
    }

    /// Logs standard error only, and leaves the meaning of the exit status to the caller.
    pub fn status(
        &self,
        command: &mut Command,
        deadline: Duration,
        bar: &ProgressBar,
    ) -> Result<ExitStatus> {
        writeln!(&self.file, "--- {}", program_name(command))
            .with_context(|| format!("could not write {}", self.path.display()))?;
        system::start_own_group(command.stderr(self.stdio()?));
        let status = wait(command, deadline, || {
            bar.set_message(plain(self.text().lines().last().unwrap_or_default().trim()));
            interrupt::check()
        });
        self.hide_credentials()?;
        interrupt::check()?;
        status.map_err(|error| self.failure(&format!("{error:#}")))
    }

    /// Installers quote the addresses of proxies and mirrors, and logs become CI artifacts.
    fn hide_credentials(&self) -> Result<()> {
        let (text, mut file) = (self.text(), &self.file);
        file.rewind()?;
        file.write_all(text.as_bytes())?;
        Ok(file.set_len(text.len() as u64)?)
    }

    /// An error that quotes the log's complaints, or else its last lines.
    pub fn failure(&self, what: &str) -> anyhow::Error {
        let text = self.text();
        let last_command = text.rsplit("\n--- ").next().unwrap_or_default();
        let mut lines: Vec<&str> =
            last_command.lines().filter(|line| !line.trim().is_empty()).collect();
        let is_complaint = |line: &&str| ["E: ", "ERROR: "].iter().any(|mark| line.contains(mark));
        if lines.iter().any(is_complaint) {
            lines.retain(is_complaint);
        }
        let evidence = lines[lines.len().saturating_sub(EVIDENCE_LINES)..].join("\n");
        anyhow!("{what}\n{evidence}\nfull log: {}", shown(&self.path))
    }

    pub fn text(&self) -> String {
        let bytes = fs::read(&self.path).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        // Docker wraps a build's errors in these whether or not it writes to a terminal.
        without_credentials(&text).replace("\x1b[91m", "").replace("\x1b[0m", "")
    }
}

/// A quick command's standard output. Its standard error is the message if it fails.
pub fn output(command: &mut Command) -> Result<String> {
    let (stdout, stderr) = (files::temporary()?, files::temporary()?);
    let status =
        wait(command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?), QUICK, || Ok(()))?;
    let mut bytes = Vec::new();
    let mut wanted = if status.success() { stdout } else { stderr };
    wanted.rewind()?;
    wanted.read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes).trim().to_owned();
    ensure!(status.success(), "{}: {text}", program_name(command));
    Ok(text)
}

fn wait(
    command: &mut Command,
    deadline: Duration,
    each_second: impl Fn() -> Result<()>,
) -> Result<ExitStatus> {
    let program = program_name(command);
    let mut child =
        command.stdin(Stdio::null()).spawn().with_context(|| format!("could not run {program}"))?;
    let start = Instant::now();
    while start.elapsed() < deadline && each_second().is_ok() {
        if let Some(status) = child.wait_timeout(Duration::from_secs(1))? {
            return Ok(status);
        }
    }
    system::ask_to_end(&child);
    if child.wait_timeout(GRACE)?.is_none() {
        child.kill()?;
        child.wait()?;
    }
    bail!("{program} did not finish in {} s", deadline.as_secs())
}

fn program_name(command: &Command) -> String {
    Path::new(command.get_program()).file_name().unwrap_or_default().display().to_string()
}
