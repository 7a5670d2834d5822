use std::path::PathBuf;

use anyhow::{Context, Result};
use misfire::inputs::project::Project;
use misfire::inputs::recording;
use misfire::machine::exit::Exit;
use misfire::model::manifest::RunManifest;
use misfire::util::files::shown;
use misfire::util::text;

/// Keep a run from a machine that CI cannot reach, for `diff` and `report` to take by name
#[derive(clap::Args)]
pub struct Record {
    /// A run manifest from `misfire run`
    #[arg(value_name = "RUN.json")]
    run: PathBuf,
    /// What to call it, such as h100-cuda-13
    #[arg(long)]
    name: String,
}

impl Record {
    pub fn run(self) -> Result<Exit> {
        let path = recording::keep(&Project::of_user()?, &self.name, RunManifest::read(&self.run)?)
            .with_context(|| format!("could not record {}", self.run.display()))?;
        text::print(&format!("wrote {}\n", shown(&path)))?;
        Ok(Exit::Clean)
    }
}
