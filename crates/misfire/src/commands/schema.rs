use anyhow::Result;
use misfire::exit::Exit;
use misfire::manifest::RunManifest;
use misfire::text;

pub fn run() -> Result<Exit> {
    text::print(&RunManifest::schema())?;
    Ok(Exit::Clean)
}
