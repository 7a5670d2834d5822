//! A platform's latest run, once it is known to be complete and current, beside its baseline.

use anyhow::{Context, Result, ensure};

use crate::build::kit;
use crate::execute::plan::{Plan, Target};
use crate::inputs::baseline::Baseline;
use crate::inputs::config::Config;
use crate::inputs::platform::Platform;
use crate::inputs::project::Project;
use crate::machine::sources;
use crate::model::arch::Arch;
use crate::model::filter::Filter;
use crate::model::manifest::RunManifest;
use crate::results::changes::Changes;
use crate::util::files::shown;

pub struct LatestRun {
    pub manifest: RunManifest,
    pub baseline: Baseline,
}

impl LatestRun {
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
        Ok(LatestRun { manifest, baseline: Baseline::expected(project, platform, arch)? })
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
    Plan::from_catalog(&project.catalog()?, target, filter, &Config::load(project)?.scenarios)
        .unless_empty()
}
