//! A platform's latest run, once it is known to be complete and current, beside its baseline.

use anyhow::{Context, Result, ensure};

use crate::arch::Arch;
use crate::baseline::Baseline;
use crate::changes::Changes;
use crate::config::Config;
use crate::filter::Filter;
use crate::manifest::RunManifest;
pub use crate::named::baseline_named;
use crate::plan::{Plan, Target};
use crate::platform::Platform;
use crate::project::{Project, shown};
use crate::{kit, sources};

pub struct Recorded {
    pub manifest: RunManifest,
    pub baseline: Baseline,
}

impl Recorded {
    pub fn load(project: &Project, platform: &Platform, arch: Arch) -> Result<Self> {
        let name = &platform.name;
        let path = project.run_manifest(name, arch);
        let run = RunManifest::read(&path)
            .and_then(|manifest| Self::of(project, platform, arch, manifest));
        run.with_context(|| {
            let remedy = format!("{} ci --arch {arch} --platform {name}", sources::tool());
            format!("{} cannot be used\nmake a new one with: {remedy}", shown(&path))
        })
    }

    pub fn of(
        project: &Project,
        platform: &Platform,
        arch: Arch,
        manifest: RunManifest,
    ) -> Result<Self> {
        ensure!(manifest.arch == arch.name, "it is from {}", manifest.arch);
        plan(project, platform, manifest.filter()?)?.check_answered_by(&manifest, &kit::key()?)?;
        Ok(Recorded { manifest, baseline: Baseline::expected(project, platform, arch)? })
    }

    pub fn changes(&self) -> Result<Changes> {
        Changes::new(&self.baseline, &self.manifest)
    }

    /// The baseline that accepting this run would leave.
    pub fn accepted(&self) -> Result<Baseline> {
        self.baseline.updated_by(&self.manifest)
    }
}

/// What `ci` runs on the platform.
pub fn plan(project: &Project, platform: &Platform, filter: Filter) -> Result<Plan> {
    let target = Target::Platform(Box::new(platform.clone()));
    Plan::with_programs(target, filter, &Config::load(project)?.scenarios)
}
