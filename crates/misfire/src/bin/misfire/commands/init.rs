use std::path::Path;

use anyhow::Result;
use misfire::inputs::config;
use misfire::machine::exit::Exit;
use misfire::util::{files, text};
use misfire::workflow::init::{self, Proposal};

const WORKFLOW: (&str, &str) =
    (".github/workflows/misfire.yml", include_str!("../../../../templates/workflow.yml"));

pub fn run() -> Result<Exit> {
    let Proposal { config, mut advice, .. } = init::propose(Path::new("."))?;
    if Path::new(config::FILE).exists() {
        advice.clear();
    }
    for (file, contents) in [(config::FILE, &*config), WORKFLOW] {
        if Path::new(file).exists() {
            text::print(&format!("kept {file}, which exists\n"))?;
        } else {
            files::write_whole(Path::new(file), contents)?;
            text::print(&format!("wrote {file}\n"))?;
        }
    }
    advice.push("next: `misfire ci`, then `misfire bless`, and commit tests/snapshots".to_owned());
    advice.iter().try_for_each(|line| text::print(&format!("{line}\n")))?;
    Ok(Exit::Clean)
}
