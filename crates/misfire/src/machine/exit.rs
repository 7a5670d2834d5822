//! Exit codes, and how an error is shown.

use std::process::ExitCode;

use crate::machine::{interrupt, owner};
use crate::util::text;

pub const HELP: &str = "Exit codes: 0 nothing differs, 1 differences, 2 could not do the job.";

/// Ordered so that the worst of several is their maximum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Clean = 0,
    Differs = 1,
    Failed = 2,
    /// Only from `misfire check`: no finding, but the checked program failed.
    ProgramFailed = 3,
}

pub fn finish(result: anyhow::Result<Exit>) -> ExitCode {
    let result = result.and_then(|exit| interrupt::check().map(|()| exit));
    owner::release();
    ExitCode::from(result.inspect_err(report).unwrap_or(Exit::Failed) as u8)
}

/// Prints what failed, and under it the evidence and the next step.
pub fn report(error: &anyhow::Error) {
    let causes: Vec<String> = error.chain().map(|cause| cause.to_string()).collect();
    let lines: Vec<String> =
        causes.iter().flat_map(|cause| cause.lines()).map(text::plain).collect();
    text::note(&text::without_credentials(&format!("error: {}", lines.join("\n  "))));
}
