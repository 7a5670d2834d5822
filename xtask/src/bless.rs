use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, ensure};
use misfire::inputs::project::Project;
use misfire::machine::exit::Exit;
use misfire::model::manifest::RunManifest;
use misfire::workflow::bless;
use misfire::workflow::latest::LatestRun;
use misfire::workflow::selection::{Leg, Selection};

use crate::artifacts;

/// Accept the results that `ci` left, here or in a CI leg, as the snapshots
#[derive(clap::Args)]
pub struct Bless {
    /// A leg's downloaded artifact: a zip file, a folder or a run manifest
    #[arg(value_name = "ARTIFACT", conflicts_with = "Selection")]
    artifacts: Vec<PathBuf>,
    #[command(flatten)]
    selection: Selection,
}

impl Bless {
    pub fn run(self, project: &Project) -> Result<Exit> {
        if self.artifacts.is_empty() {
            return bless::latest(project, &self.selection);
        }
        let (_lock, mut runs) = (project.lock()?, Vec::new());
        for path in &self.artifacts {
            runs.extend(
                usable_runs(project, path)
                    .with_context(|| format!("{} cannot be used", path.display()))?,
            );
        }
        bless::accept(project, runs)
    }
}

fn usable_runs(project: &Project, path: &Path) -> Result<Vec<(RunManifest, Leg)>> {
    let check = |run: Result<RunManifest>| {
        let run = run?;
        let (platform, arch) =
            (project.platform(&run.platform)?, run.arch.parse().map_err(Error::msg)?);
        let advice = || format!("check out the commit that {} ran on", platform.name);
        Ok((
            LatestRun::of(project, &platform, arch, run).with_context(advice)?.manifest,
            Leg { platform, arch },
        ))
    };
    let runs = artifacts::runs_in(path)?;
    ensure!(!runs.is_empty(), "it holds no run manifest");
    runs.into_iter().map(check).collect()
}
