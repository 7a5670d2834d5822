//! The scenarios that are allowed more than one outcome on a platform.

use anyhow::{Result, ensure};
use serde::Deserialize;

use crate::files;
use crate::project::Project;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Unstable {
    pub id: String,
    pub platforms: Vec<String>,
    pub outcomes: Vec<String>,
    pub reason: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    scenario: Vec<Unstable>,
}

pub fn load(project: &Project) -> Result<Vec<Unstable>> {
    let path = project.manifests().join("unstable.toml");
    let entries =
        if path.exists() { files::read_toml::<File>(&path)?.scenario } else { Vec::new() };
    for Unstable { id, outcomes, reason, .. } in &entries {
        let place = path.display();
        ensure!(misfire_catalog::find(id).is_some(), "{place}: there is no scenario {id}");
        ensure!(outcomes.len() > 1, "{place}: {id} needs at least two outcomes");
        ensure!(!reason.trim().is_empty(), "{place}: {id} needs a reason");
    }
    Ok(entries)
}
