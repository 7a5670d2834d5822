//! `bless`: accepts runs as the baselines.

use anyhow::{Result, ensure};

use crate::inputs::baseline::Baseline;
use crate::inputs::project::{Project, SNAPSHOTS};
use crate::machine::exit::Exit;
use crate::machine::{interrupt, sources};
use crate::model::manifest::RunManifest;
use crate::results::changes::Changes;
use crate::util::files::{self, shown};
use crate::util::text;
use crate::workflow::latest::LatestRun;
use crate::workflow::selection::{Leg, Selection};

/// Accepts the run manifests that `ci` left.
pub fn latest(project: &Project, selection: &Selection) -> Result<Exit> {
    let _lock = project.lock()?;
    let mut legs = selection.legs(project)?;
    if selection.names.is_empty() {
        legs.retain(|leg| project.run_manifest(&leg.platform.name, leg.arch).exists());
        ensure!(!legs.is_empty(), "there is no run to accept\nrun: {} ci", sources::tool());
    }
    let load = |leg: Leg| Ok((LatestRun::load(project, &leg.platform, leg.arch)?.manifest, leg));
    accept(project, legs.into_iter().map(load).collect::<Result<_>>()?)
}

/// The runs have all been checked, so that one that is unusable changes no snapshot.
pub fn accept(project: &Project, runs: Vec<(RunManifest, Leg)>) -> Result<Exit> {
    interrupt::catch()?;
    files::remove_partial(&project.root.join(SNAPSHOTS))?;
    for (manifest, Leg { platform, arch }) in &runs {
        interrupt::check()?;
        let baseline = Baseline::expected(project, platform, *arch)?;
        let changes = Changes::new(&baseline, manifest)?;
        let mut changed = text::count(changes.count(), "change");
        if changes.as_predicted() > 0 {
            changed +=
                &format!(" and {}", text::count(changes.as_predicted(), "first measurement"));
        }
        baseline.bless(project, platform, manifest)?;
        let dir = shown(&project.snapshots(&platform.name, *arch));
        text::print(&format!("{}: accepted {changed} in {dir}\n", platform.name))?;
    }
    Ok(Exit::Clean)
}
