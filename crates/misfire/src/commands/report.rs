use std::path::PathBuf;

use anyhow::Result;
use misfire::exit::Exit;
use misfire::manifest::RunManifest;
use misfire::{recorded, report, text};

/// Write one offline page with every scenario's outcome on every platform
#[derive(clap::Args)]
pub struct Report {
    /// Run manifests or platforms' names, one for each column
    #[arg(value_name = "RUN.json", required = true)]
    runs: Vec<PathBuf>,
    /// The folder for index.html
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl Report {
    pub fn run(self) -> Result<Exit> {
        let read = |path: &PathBuf| {
            recorded::baseline_named(path)?.map_or_else(|| RunManifest::read(path), Ok)
        };
        let runs: Vec<_> = self.runs.iter().map(read).collect::<Result<_>>()?;
        text::print(&format!("wrote {}\n", report::write(&runs, &self.out)?.display()))?;
        Ok(Exit::Clean)
    }
}
