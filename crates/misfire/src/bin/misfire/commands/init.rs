use std::path::Path;

use anyhow::Result;
use misfire::inputs::config;
use misfire::machine::exit::Exit;
use misfire::util::{files, text};

const FILES: [(&str, &str); 2] = [
    (config::FILE, include_str!("../../../../templates/starter.toml")),
    (".github/workflows/misfire.yml", include_str!("../../../../templates/workflow.yml")),
];

pub fn run() -> Result<Exit> {
    for (file, contents) in FILES {
        if Path::new(file).exists() {
            text::print(&format!("kept {file}, which exists\n"))?;
        } else {
            files::write_whole(Path::new(file), contents)?;
            text::print(&format!("wrote {file}\n"))?;
        }
    }
    text::print("next: `misfire ci`, then `misfire bless`, and commit tests/snapshots\n")?;
    Ok(Exit::Clean)
}
