//! Which scenarios run where.

use anyhow::{Result, ensure};
use misfire_catalog::{Intent, Scenario};
use misfire_protocol::{Api, Case, Inventory, Job};

use crate::baseline::Baseline;
use crate::files;
use crate::filter::Filter;
use crate::gpu::Vendor;
use crate::manifest::RunManifest;
use crate::platform::Platform;

#[derive(Clone, Debug)]
pub enum Target {
    Platform(Box<Platform>),
    Image {
        reference: String,
        gpu: bool,
    },
    /// The host's GPUs are always in reach, so `gpu` only insists that there be one.
    Host {
        gpu: bool,
    },
}

impl Target {
    pub fn name(&self) -> &str {
        match self {
            Target::Platform(platform) => &platform.name,
            Target::Image { reference, .. } => reference,
            Target::Host { .. } => "host",
        }
    }

    /// Whose GPUs may serve. Empty unless a GPU was asked for.
    pub fn gpu_vendors(&self) -> Vec<Vendor> {
        match self {
            Target::Platform(platform) => {
                Vec::from_iter(platform.gpu.filter(|_| platform.uses_gpu()))
            }
            Target::Image { gpu: true, .. } | Target::Host { gpu: true } => Vendor::ALL.into(),
            _ => Vec::new(),
        }
    }

    /// Fails unless what the agent found is what was meant to be tested.
    pub fn approve(&self, found: &Inventory) -> Result<()> {
        ensure!(
            self.gpu_vendors().is_empty() || !found.gpus.is_empty(),
            "a GPU was asked for, but neither CUDA nor HIP finds one"
        );
        self.platform().map_or(Ok(()), |platform| platform.check_libraries(&found.libraries))
    }

    pub fn platform(&self) -> Option<&Platform> {
        match self {
            Target::Platform(platform) => Some(platform),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub target: Target,
    pub filter: Filter,
    pub scenarios: Vec<&'static Scenario>,
}

impl Plan {
    pub fn new(target: Target, filter: Filter) -> Result<Self> {
        let mut scenarios = filter.scenarios()?;
        if let Some(platform) = target.platform() {
            scenarios.retain(|scenario| platform.apis.contains(&scenario.api));
        }
        ensure!(
            !scenarios.is_empty(),
            "`{}` matches no scenario of {}",
            filter.as_str(),
            target.name()
        );
        Ok(Plan { target, filter, scenarios })
    }

    pub fn job(&self, baseline: &Baseline, isolate: bool) -> Job {
        let case = |scenario: &&Scenario| Case {
            id: scenario.id.clone(),
            api: scenario.api,
            script: scenario.script.clone(),
            start: scenario.start,
            ranks_race: scenario.ranks_race,
            needs_gpu: scenario.needs_gpu,
            is_mismatch: scenario.is_mismatch,
            legal: scenario.intent == Intent::Legal,
            expected: baseline.allowed(&scenario.id),
        };
        let is_used = |api: &Api| self.scenarios.iter().any(|scenario| scenario.api == *api);
        let apis = match self.target.platform() {
            Some(platform) => platform.apis.clone(),
            None => Api::ALL.into_iter().filter(is_used).collect(),
        };
        Job { apis, cases: self.scenarios.iter().map(case).collect(), isolate }
    }

    /// Changes with the platform's definition, the scenarios and the probes.
    pub fn fingerprint(&self, kit_key: &str) -> Result<String> {
        let platform = serde_json::to_string(&self.target.platform())?;
        let scenarios = self.scenarios.iter().map(|s| {
            format!(
                "{:?}",
                (&s.id, s.intent, s.start, s.ranks_race, s.needs_gpu, s.is_mismatch, &s.script)
            )
        });
        Ok(files::key([platform, kit_key.to_owned()].into_iter().chain(scenarios)))
    }

    /// Fails unless `manifest` is what running this plan now would be asked to produce.
    pub fn check_answered_by(&self, manifest: &RunManifest, kit_key: &str) -> Result<()> {
        ensure!(manifest.platform == self.target.name(), "it is from {}", manifest.platform);
        ensure!(
            manifest.fingerprint == Some(self.fingerprint(kit_key)?),
            "it is stale: the platform file, the scenarios or the probes have changed since"
        );
        for Scenario { id, .. } in &self.scenarios {
            ensure!(manifest.results.contains_key(id), "it has no result for {id}");
        }
        ensure!(
            manifest.results.len() == self.scenarios.len(),
            "it has results that were not asked for"
        );
        Ok(())
    }
}
