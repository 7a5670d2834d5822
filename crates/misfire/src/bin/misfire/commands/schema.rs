use anyhow::Result;
use misfire::machine::exit::Exit;
use misfire::model::manifest::RunManifest;
use misfire::util::text;

pub fn run() -> Result<Exit> {
    text::print(&RunManifest::schema())?;
    Ok(Exit::Clean)
}
