//! How a checked run ends: its message, its exit code and its report.

use std::process::ExitStatus;

use misfire_diagnosis::{Finding, Job, worlds_of_one};
use misfire_protocol::check::{Stage, Status};
use serde::Serialize;

use crate::machine::exit::Exit;
use crate::util::text::{count, plain};

const FORMAT: u64 = 1;
pub const PRELOAD_ADVICE: &str = "the program has to link MPI dynamically, and the launcher has to \
    pass LD_PRELOAD and MISFIRE_CHECK on to every rank (Open MPI: -x NAME)";

/// What a clean run says nothing about.
const BEYOND_SCOPE: [&str; 4] = [
    "point-to-point messages and their requests",
    "one-sided transfers",
    "the sizes of buffers",
    "freed and uncommitted handles",
];

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Verdict {
    Clean,
    Finding,
    NotChecked,
    ProgramFailed,
}

#[derive(Debug, Serialize)]
pub struct Conclusion {
    format: u64,
    result: Verdict,
    ranks: usize,
    collectives: u64,
    unchecked_calls: u64,
    /// Absent if the launcher was ended by misfire or by a signal.
    exit_status: Option<i32>,
    findings: Vec<Finding>,
    /// Why the result is `not-checked`.
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<String>,
    /// The kinds of mistake that were not looked for.
    not_checked: [&'static str; 4],
    #[serde(skip)]
    ending: String,
}

impl Conclusion {
    pub(super) fn new(jobs: &[Job], finding: Option<Finding>, status: Option<ExitStatus>) -> Self {
        let all = || jobs.iter().flat_map(|job| &job.ranks);
        let total = |field: fn(&Status) -> u64| all().map(field).sum();
        let has_failed = !status.is_some_and(|status| status.success());
        let ending = status
            .filter(|_| has_failed)
            .map_or("a rank ended before MPI_Finalize".to_owned(), |status| status.to_string());
        let unchecked_calls = total(|status| status.unchecked);
        let split = worlds_of_one(jobs);
        // What a rank that believes itself alone gets wrong is not the program's mistake.
        let finding = finding.filter(|_| split.is_none());
        let cause = split.or_else(|| match () {
            () if finding.is_some() => None,
            () if jobs.is_empty() && has_failed => {
                Some(format!("the job failed ({ending}) before any MPI call was intercepted"))
            }
            () if has_failed || !jobs.is_empty() && jobs.iter().all(Job::is_whole) => None,
            () if unchecked_calls > 0 => {
                Some("the program uses sessions and never calls MPI_Init".to_owned())
            }
            () => Some(format!(
                "MPI calls were intercepted on {}\n{PRELOAD_ADVICE}",
                count(all().count(), "rank")
            )),
        });
        Conclusion {
            format: FORMAT,
            result: match () {
                () if cause.is_some() => Verdict::NotChecked,
                () if finding.is_some() => Verdict::Finding,
                // MPICH's launcher can exit 0 after a rank aborts.
                () if has_failed || all().any(|status| status.stage != Stage::Finalized) => {
                    Verdict::ProgramFailed
                }
                () => Verdict::Clean,
            },
            ranks: all().count(),
            collectives: total(|status| status.checked),
            unchecked_calls,
            exit_status: status.and_then(|status| status.code()),
            findings: Vec::from_iter(finding),
            cause,
            not_checked: BEYOND_SCOPE,
            ending,
        }
    }

    pub fn exit(&self) -> Exit {
        match self.result {
            Verdict::Clean => Exit::Clean,
            Verdict::Finding => Exit::Differs,
            Verdict::NotChecked => Exit::Failed,
            Verdict::ProgramFailed => Exit::ProgramFailed,
        }
    }

    pub fn lines(&self) -> Vec<String> {
        let (ranks, unchecked) =
            (count(self.ranks, "rank"), count(self.unchecked_calls as usize, "call"));
        let collectives = count(self.collectives as usize, "collective");
        let mut lines = match self.result {
            Verdict::Finding => return self.findings.iter().flat_map(Finding::lines).collect(),
            Verdict::Clean => vec![
                format!("{collectives} checked on {ranks}, with no finding"),
                format!("  not checked: {}", self.not_checked.join("; ")),
            ],
            Verdict::ProgramFailed => {
                vec![format!("no finding, but the program failed ({})", self.ending)]
            }
            Verdict::NotChecked => {
                let cause = self.cause.as_deref().unwrap_or_default().replace('\n', "\n  ");
                format!("nothing was checked: {cause}").lines().map(str::to_owned).collect()
            }
        };
        if self.unchecked_calls > 0 {
            lines.push(format!(
                "  not checked: {unchecked} on communicators from a session or to another job"
            ));
        }
        lines
    }
}

/// On standard error and in one piece, to keep it apart from the program's own output.
pub fn tell(lines: &[String]) {
    let text = format!(
        "misfire check: {}",
        String::from_iter(lines.iter().map(|line| plain(line) + "\n"))
    );
    crate::util::text::note(text.trim_end());
}
