//! A platform's latest run, once it is known to be complete and current, beside its baseline.

use anyhow::{Context, Result, ensure};

use crate::arch::Arch;
use crate::baseline::Baseline;
use crate::changes::Changes;
use crate::kit;
use crate::manifest::RunManifest;
use crate::plan::{Plan, Target};
use crate::platform::Platform;
use crate::project::{Project, shown};

pub struct Recorded {
    pub manifest: RunManifest,
    pub baseline: Baseline,
}

impl Recorded {
    pub fn load(project: &Project, platform: &Platform, arch: Arch) -> Result<Self> {
        let name = &platform.name;
        let path = project.run_manifest(name, arch);
        let read = || {
            let manifest = RunManifest::read(&path)?;
            ensure!(manifest.arch == arch.name, "it is from {}", manifest.arch);
            let plan = Plan::new(Target::Platform(Box::new(platform.clone())), manifest.filter()?)?;
            plan.check_answered_by(&manifest, &kit::key()?)?;
            Ok(manifest)
        };
        let manifest = read().with_context(|| {
            let remedy = format!("cargo xtask ci --arch {arch} --platform {name}");
            format!("{} cannot be used\nmake a new one with: {remedy}", shown(&path))
        })?;
        Ok(Recorded { manifest, baseline: Baseline::load(project, name, arch)? })
    }

    pub fn changes(&self) -> Result<Changes> {
        Changes::new(&self.baseline, &self.manifest)
    }

    /// The baseline that accepting this run would leave.
    pub fn accepted(&self) -> Result<Baseline> {
        self.baseline.updated_by(&self.manifest)
    }
}
