//! Which scenarios run where.

use anyhow::{Result, bail, ensure};
use misfire_catalog::{Catalog, HUGE, Scenario};
use misfire_protocol::{Api, Inventory, Job, SIMULATED_DRIVER, Stack, is_simulated};

use crate::inputs::baseline::Baseline;
use crate::inputs::config::OwnScenario;
use crate::inputs::platform::Platform;
use crate::model::filter::Filter;
use crate::model::gpu::Vendor;
use crate::model::manifest::RunManifest;
use crate::util::files;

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
        let has_gpu = !found.gpus.is_empty() && !is_simulated(&found.libraries);
        ensure!(
            self.gpu_vendors().is_empty() || has_gpu,
            "a GPU was asked for, but neither CUDA nor HIP finds one"
        );
        let Some(platform) = self.platform() else { return Ok(()) };
        platform.check_libraries(&found.libraries)?;
        ensure!(
            !platform.simulated_driver || found.gpus.contains_key(&Api::Hip),
            "this HIP finds no device on the {SIMULATED_DRIVER}"
        );
        platform.release.iter().try_for_each(|release| release.check(found))
    }

    /// Fails if a finished run did not test what it was meant to.
    pub fn approve_run(&self, run: &RunManifest) -> Result<()> {
        run.ensure_one_mpi()?;
        if self.gpu_vendors().is_empty() { Ok(()) } else { run.ensure_gpu_was_set_up() }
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
    pub scenarios: Vec<Scenario>,
    pub programs: Vec<OwnScenario>,
    /// What the user has said about where the libraries are.
    pub stack: Stack,
    /// More variables for an image.
    pub environment: Vec<(String, String)>,
}

impl Plan {
    pub fn new(target: Target, filter: Filter) -> Result<Self> {
        Self::with_programs(target, filter, &[])
    }

    pub fn with_programs(target: Target, filter: Filter, own: &[OwnScenario]) -> Result<Self> {
        Self::draft(target, filter, own).unless_empty()
    }

    pub fn unless_empty(self) -> Result<Self> {
        if self.is_empty() {
            self.filter.scenarios()?;
            bail!("`{}` matches no scenario of {}", self.filter.as_str(), self.target.name());
        }
        Ok(self)
    }

    /// From the built-in catalog. It may be empty.
    pub fn draft(target: Target, filter: Filter, own: &[OwnScenario]) -> Self {
        Self::from_catalog(&Catalog::builtin(), target, filter, own)
    }

    /// It may be empty.
    pub fn from_catalog(
        catalog: &Catalog,
        mut target: Target,
        filter: Filter,
        own: &[OwnScenario],
    ) -> Self {
        let runs = |scenario: &&Scenario| {
            let is_asked_for = filter.as_str().starts_with(HUGE);
            let usually =
                target.platform().map_or(scenario.runs_anywhere(), |on| on.runs(scenario));
            usually || scenario.needs_memory && target.platform().is_none() && is_asked_for
        };
        let all = catalog.scenarios().iter().filter(runs);
        let scenarios = all.filter(|scenario| filter.matches(&scenario.id)).cloned().collect();
        let suits = |program: &&OwnScenario| target.platform().is_none_or(|on| program.runs_on(on));
        let suited = Vec::from_iter(own.iter().filter(suits));
        let chosen = suited.iter().filter(|program| filter.matches(&program.id()));
        let programs = Vec::from_iter(chosen.map(|program| (*program).clone()));
        if let Target::Platform(platform) = &mut target
            && !programs.is_empty()
        {
            // Every program's packages, so that rerunning one of them needs no new image.
            platform.packages.add(&platform.development);
            suited.iter().for_each(|program| platform.add_system_packages(&program.packages));
        }
        let stack = Stack {
            search: matches!(target, Target::Image { .. }),
            has_peer: target.platform().is_some_and(Platform::has_two_hosts),
            simulates_driver: target.platform().is_some_and(|platform| platform.simulated_driver),
            mpi_library: target.platform().and_then(|platform| platform.mpi_library.clone()),
            ..Stack::default()
        };
        Plan { target, filter, scenarios, programs, stack, environment: Vec::new() }
    }

    /// `scenarios` are sorted, as their catalog's were.
    pub fn scenario(&self, id: &str) -> Option<&Scenario> {
        let index = self.scenarios.binary_search_by(|scenario| scenario.id.as_str().cmp(id));
        index.ok().map(|index| &self.scenarios[index])
    }

    pub fn ids(&self) -> impl Iterator<Item = String> {
        let built_in = self.scenarios.iter().map(|scenario| scenario.id.clone());
        built_in.chain(self.programs.iter().map(OwnScenario::id))
    }

    pub fn is_empty(&self) -> bool {
        self.ids().next().is_none()
    }

    /// The variables that the platform or the user sets.
    pub fn environment(&self) -> impl Iterator<Item = (String, String)> {
        let own =
            self.target.platform().into_iter().flat_map(|platform| platform.environment.clone());
        own.chain(self.environment.clone())
    }

    pub fn job(&self, baseline: &Baseline, isolate: bool) -> Result<Job> {
        let case = |scenario: &Scenario| scenario.case(baseline.allowed(&scenario.id));
        let is_used = |api: &Api| {
            self.scenarios.iter().any(|scenario| scenario.api == *api)
                || *api == Api::Mpi && !self.programs.is_empty()
        };
        let apis = match self.target.platform() {
            Some(platform) => platform.apis.clone(),
            None => Api::ALL.into_iter().filter(is_used).collect(),
        };
        Ok(Job {
            apis,
            cases: self.scenarios.iter().map(case).collect(),
            isolate,
            is_search: false,
            programs: self.programs.iter().map(OwnScenario::program).collect::<Result<_>>()?,
            stack: self.stack.clone(),
            loads: self.target.platform().map(|on| on.loads.clone()).unwrap_or_default(),
            slowness: 1,
            inventory: None,
        })
    }

    /// Changes with the platform's definition, the scenarios and the probes.
    pub fn fingerprint(&self, kit_key: &str) -> Result<String> {
        let platform = serde_json::to_string(&(self.target.platform(), &self.programs))?;
        let scenarios = self.scenarios.iter().map(|s| {
            format!(
                "{:?}",
                (
                    &s.id,
                    s.intent,
                    s.start,
                    s.ranks,
                    s.effort,
                    s.ranks_race,
                    s.needs_gpu,
                    s.is_mismatch,
                    s.host_fault,
                    &s.settings,
                    &s.script
                )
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
        for id in self.ids() {
            ensure!(manifest.results.contains_key(&id), "it has no result for {id}");
        }
        self.target.approve_run(manifest)?;
        ensure!(
            manifest.results.len() == self.ids().count(),
            "it has results that were not asked for"
        );
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::inputs::platform::thin;
    use crate::inputs::project::Project;

    #[test]
    fn a_run_with_a_gpu_fails_if_a_scenario_for_it_could_not_be_set_up() {
        let refused = "skipped(set-up: cuModuleLoadData gave CUDA_ERROR_UNSUPPORTED_PTX_VERSION)";
        let approval = |gpu, id: &str, outcome: &str| {
            let run = serde_json::json!({"format": 1, "platform": "host", "arch": "x86_64",
                "packages": {}, "gpus": {"cuda": "a model"}, "results": {id: {"outcome": outcome}}});
            Target::Host { gpu }.approve_run(&serde_json::from_value(run).unwrap())
        };
        let launch = "cuda/kernel/cuLaunchKernel/valid";
        let message = approval(true, launch, refused).unwrap_err().to_string();
        assert!(message.contains("PTX_VERSION, in 1 scenario such as cuda/kernel/"), "{message}");
        assert!(approval(false, launch, refused).is_ok());
        assert!(approval(true, launch, "skipped(no nvrtc library)").is_ok());
        assert!(approval(true, "cuda/nvrtc/nvrtcGetPTX/valid", refused).is_ok());
    }

    #[test]
    fn each_mpis_subset_has_over_a_thousand_scenarios_and_few_launches_of_their_own() {
        let (project, arch) = (Project::locate(), "aarch64".parse().unwrap());
        for platform in ["openmpi-5", "mpich-4"].map(|name| project.platform(name).unwrap()) {
            let baseline = Baseline::expected(&project, &platform, arch).unwrap();
            let plan =
                Plan::new(Target::Platform(platform.clone().into()), Filter::default()).unwrap();
            let mut job = plan.job(&baseline, false).unwrap();
            assert!(thin(&mut job, &platform).len() > 100);
            let alone = job.cases.iter().filter(|case| !case.is_harmless()).count();
            assert!(
                job.cases.len() > 1000 && (10..100).contains(&alone),
                "{alone} of {}",
                job.cases.len()
            );
        }
    }
}
