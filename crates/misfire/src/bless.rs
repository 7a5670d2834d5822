//! `bless`: accepts runs as the baselines.

use anyhow::{Result, ensure};

use crate::baseline::Baseline;
use crate::changes::Changes;
use crate::exit::Exit;
use crate::host::interrupt;
use crate::manifest::RunManifest;
use crate::project::{Project, SNAPSHOTS, shown};
use crate::recorded::Recorded;
use crate::selection::{Leg, Selection};
use crate::{files, sources, text};

/// Accepts the run manifests that `ci` left.
pub fn latest(project: &Project, selection: &Selection) -> Result<Exit> {
    let _lock = project.lock()?;
    let mut legs = selection.legs(project)?;
    if selection.names.is_empty() {
        legs.retain(|leg| project.run_manifest(&leg.platform.name, leg.arch).exists());
        ensure!(!legs.is_empty(), "there is no run to accept\nrun: {} ci", sources::tool());
    }
    let load = |leg: Leg| Ok((Recorded::load(project, &leg.platform, leg.arch)?.manifest, leg));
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
