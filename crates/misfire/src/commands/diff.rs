use std::path::PathBuf;

use anyhow::Result;
use misfire::exit::Exit;
use misfire::manifest::RunManifest;
use misfire::{diff, text};

/// Show what differs between two run manifests
#[derive(clap::Args)]
pub struct Diff {
    #[arg(value_name = "A.json")]
    a: PathBuf,
    #[arg(value_name = "B.json")]
    b: PathBuf,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
}

impl Diff {
    pub fn run(self) -> Result<Exit> {
        let (a, b) = (RunManifest::read(&self.a)?, RunManifest::read(&self.b)?);
        let diff = diff::Diff::between(&a, &b);
        match self.format {
            Format::Text => text::print(&diff.to_string())?,
        }
        Ok(if diff.is_empty() { Exit::Clean } else { Exit::Differs })
    }
}
