//! How a checked run ends: its message, its exit code and its report.

use std::process::ExitStatus;

use misfire_diagnosis::{Finding, Job};
use misfire_protocol::check::{Stage, Status};
use serde::Serialize;

use crate::exit::Exit;
use crate::text::{count, plain};

const FORMAT: u64 = 1;
pub const PRELOAD_ADVICE: &str = "the program has to link MPI dynamically, and the launcher has to \
    pass LD_PRELOAD and MISFIRE_CHECK on to every rank (Open MPI: -x NAME)";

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
    #[serde(skip)]
    ending: String,
}

impl Conclusion {
    pub(super) fn new(jobs: &[Job], finding: Option<Finding>, status: Option<ExitStatus>) -> Self {
        let all = || jobs.iter().flat_map(|job| &job.ranks);
        let total = |field: fn(&Status) -> u64| all().map(field).sum();
        let is_whole = |job: &Job| job.id() != 0 && job.ranks.len() == job.ranks[0].size;
        Conclusion {
            format: FORMAT,
            result: match () {
                () if finding.is_some() => Verdict::Finding,
                () if jobs.is_empty() => Verdict::NotChecked,
                () if !status.is_some_and(|status| status.success()) => Verdict::ProgramFailed,
                () if !jobs.iter().all(is_whole) => Verdict::NotChecked,
                // MPICH's launcher can exit 0 after a rank aborts.
                () if all().any(|status| status.stage != Stage::Finalized) => {
                    Verdict::ProgramFailed
                }
                () => Verdict::Clean,
            },
            ranks: all().count(),
            collectives: total(|status| status.checked),
            unchecked_calls: total(|status| status.unchecked),
            exit_status: status.and_then(|status| status.code()),
            findings: Vec::from_iter(finding),
            ending: status
                .filter(|status| !status.success())
                .map_or("a rank ended before MPI_Finalize".to_owned(), |status| status.to_string()),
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
            Verdict::Clean => {
                vec![format!("{collectives} checked on {ranks}, and nothing is wrong")]
            }
            Verdict::ProgramFailed => {
                vec![format!("no finding, but the program failed ({})", self.ending)]
            }
            Verdict::NotChecked if self.exit_status != Some(0) => {
                vec![format!(
                    "nothing was checked: the job failed ({}) before any MPI call was intercepted",
                    self.ending
                )]
            }
            Verdict::NotChecked if self.unchecked_calls > 0 => {
                vec![
                    "nothing was checked: the program uses sessions and never calls MPI_Init"
                        .to_owned(),
                ]
            }
            Verdict::NotChecked => {
                vec![
                    format!("nothing was checked: MPI calls were intercepted on {ranks}"),
                    format!("  {PRELOAD_ADVICE}"),
                ]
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
    crate::text::note(text.trim_end());
}
