mod plan;

use std::path::PathBuf;

use anyhow::{Context, Result};
use misfire::inputs::project::Project;
use misfire::machine::exit::Exit;
use misfire::machine::git;
use misfire::model::gpu::Vendor;
use misfire::util::{files, text};
use serde_json::Value;

pub use self::plan::Job;
use self::plan::Trigger;
use crate::github;

/// Print the CI matrix as JSON: one job for each platform, architecture and shard
#[derive(clap::Args)]
pub struct Matrix {
    /// GitHub's name for the event; `schedule` runs the full tier
    #[arg(long, env = "GITHUB_EVENT_NAME", default_value = "push")]
    event: String,
    /// GitHub's description of the event, which has the base commit and the labels
    #[arg(long, env = "GITHUB_EVENT_PATH", value_name = "FILE")]
    payload: Option<PathBuf>,
    /// Plan for what has changed since this commit [default: the payload's]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// A label beside the payload's: ci:full, ci:gpu or ci:PLATFORM; can be repeated
    #[arg(long = "label", value_name = "LABEL")]
    labels: Vec<String>,
    /// Whose GPUs the self-hosted runners have, separated by commas
    #[arg(long, env = "MISFIRE_GPU_RUNNERS", value_name = "VENDORS", default_value = "")]
    gpu_runners: String,
}

impl Matrix {
    pub fn run(self, project: &Project) -> Result<Exit> {
        let payload: Value = match &self.payload {
            Some(path) => serde_json::from_str(&files::read_text(path)?)
                .with_context(|| format!("{} is not JSON", path.display()))?,
            None => Value::Null,
        };
        let given = payload["pull_request"]["labels"].as_array().into_iter().flatten();
        let typed = payload["inputs"]["labels"].as_str().unwrap_or_default().split_whitespace();
        let labels =
            given.filter_map(|label| label["name"].as_str()).chain(typed).map(str::to_owned);

        let earlier =
            payload["pull_request"]["base"]["sha"].as_str().or(payload["before"].as_str());
        let changed = match &self.base {
            Some(base) => Some(git::changed_since(&project.root, base)?),
            // After a forced push or on a new branch there is no such commit, and everything runs.
            None => earlier.and_then(|commit| git::changed_since(&project.root, commit).ok()),
        };
        let vendors = self.gpu_runners.split(',').map(str::trim).filter(|name| !name.is_empty());
        let vendor = |name: &str| {
            serde_json::from_value::<Vendor>(name.into()).context("--gpu-runners has a mistake")
        };
        let trigger = Trigger {
            is_nightly: self.event == "schedule",
            labels: labels.chain(self.labels).collect(),
            changed,
            gpu_runners: vendors.map(vendor).collect::<Result<_>>()?,
        };
        let jobs = trigger.jobs(project)?;
        github::set_output("legs", &serde_json::to_string(&jobs)?)?;
        text::print(&text::json(&jobs)?)?;
        Ok(Exit::Clean)
    }
}
