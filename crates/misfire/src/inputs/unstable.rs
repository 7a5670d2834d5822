//! The scenarios that are allowed more than one outcome on a platform.

use anyhow::{Result, ensure};
use misfire_catalog::OWN;
use serde::Deserialize;

use crate::inputs::project::Project;
use crate::model::arch::Arch;
use crate::util::files;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Unstable {
    pub id: String,
    pub platforms: Vec<String>,
    /// Where it is unstable, if not everywhere.
    pub arches: Option<Vec<Arch>>,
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
    let (mut all, catalog) = (Vec::new(), project.catalog()?);
    let paths = project.layers().map(|layer| layer.manifests().join("unstable.toml"));
    for path in paths.filter(|path| path.exists()) {
        for (entry, number) in files::read_toml::<File>(&path)?.scenario.into_iter().zip(1..) {
            let Unstable { id, outcomes, reason, .. } = &entry;
            let at = || files::mistake_in_scenario(&path, number, "id");
            let exists = catalog.find(id).is_some();
            ensure!(exists || id.starts_with(OWN), "{}\nthere is no scenario {id}", at());
            ensure!(outcomes.len() > 1, "{}\n{id} needs at least two outcomes", at());
            ensure!(!reason.trim().is_empty(), "{}\n{id} needs a reason", at());
            all.push(entry);
        }
    }
    Ok(all)
}
