//! Turns a plan into a run manifest.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};
use misfire_catalog::Verdict;
use misfire_protocol::{Inventory, RankDetail};

use crate::agent::{self, Answers};
use crate::arch::Arch;
use crate::baseline::Baseline;
use crate::engine::{self, Engine, read_only_mount};
use crate::host::process::{self, Log};
use crate::host::system;
use crate::image::Images;
use crate::kit::{AGENT, Kit};
use crate::manifest::{FORMAT, RunManifest, ScenarioResult};
use crate::plan::{Plan, Target};
use crate::project::Project;
use crate::{files, git, gpu, progress, text};

const KIT_MOUNT: &str = "/misfire";

/// Scenarios break libraries on purpose, so a container gets no more than they need.
const CONFINEMENT: [&str; 9] = [
    "--network=none",
    "--read-only",
    "--cap-drop=all",
    "--security-opt=no-new-privileges",
    "--memory=8g",
    "--pids-limit=4096",
    "--shm-size=1g",
    // PoCL loads the kernels that it compiles from here.
    "--tmpfs=/tmp:rw,exec,size=2g,mode=1777",
    "--env=HOME=/tmp",
];

/// The options of every command that runs scenarios.
#[derive(Clone, Debug, clap::Args)]
pub struct Setup {
    /// x86_64 or aarch64
    #[arg(long, default_value = std::env::consts::ARCH)]
    pub arch: Arch,
    /// The container engine [default: the first that answers]
    #[arg(long, value_enum, env = "MISFIRE_ENGINE")]
    pub engine: Option<engine::Kind>,
    /// Build the images again, to pick up new package versions
    #[arg(long)]
    pub rebuild: bool,
    /// Install what the host lacks without asking
    #[arg(long, short)]
    pub yes: bool,
}

impl Setup {
    /// For a command that has no such options.
    pub fn native() -> Self {
        let arch = std::env::consts::ARCH.parse().expect("misfire is built only for what it knows");
        Setup { arch, engine: None, rebuild: false, yes: false }
    }
}

pub struct Runner {
    setup: Setup,
    engine: Option<Engine>,
    kit: Kit,
    logs: PathBuf,
    commit: Option<String>,
}

pub struct Run {
    pub manifest: RunManifest,
    pub launches: usize,
    /// Without building anything.
    pub duration: Duration,
}

impl Runner {
    /// Gets what all runs share: the kit and, unless they are all on the host, an engine.
    pub fn prepare(project: &Project, setup: &Setup, needs_engine: bool) -> Result<Self> {
        ensure!(
            setup.arch.is_native() && cfg!(target_os = "linux"),
            "scenarios for {0} run only on a Linux host whose CPU is {0}",
            setup.arch
        );
        let logs = project.logs(setup.arch);
        let engine = needs_engine.then(|| Engine::find_or_install(setup.engine, setup.yes, &logs));
        let engine = engine.transpose()?;
        let kit = Kit::get_or_build(setup, &logs)?;
        Ok(Runner { setup: setup.clone(), engine, kit, logs, commit: git::state(&project.root) })
    }

    pub fn run(&self, plan: &Plan, baseline: &Baseline, isolate: bool) -> Result<Run> {
        let (name, arch) = (plan.target.name(), self.setup.arch);
        // Before the image, which may take minutes to build.
        let devices = self.gpu_options(&plan.target)?;
        let image = self.image(&plan.target)?;
        let job = plan.job(baseline, isolate);
        let approve = |found: &Inventory| plan.target.approve(found);

        let log = Log::create(&self.logs, &format!("{}.run", name.replace(['/', ':'], "_")))?;
        let start = Instant::now();
        let title = format!("running {} on {name}", text::count(job.cases.len(), "scenario"));
        let answers = progress::step(&title, |bar| {
            let talk = |command: &mut Command| agent::converse(command, &job, &approve, &log, bar);
            match &image {
                Some(image) => self.in_container(image, &plan.target, &devices, talk),
                None => talk(&mut Command::new(self.kit.dir.join(AGENT))),
            }
        })
        .with_context(|| format!("could not run the scenarios on {name} ({arch})"))?;
        let (launches, duration) = (answers.launches, start.elapsed());
        Ok(Run { manifest: self.manifest(plan, image, answers)?, launches, duration })
    }

    fn engine(&self) -> Result<&Engine> {
        self.engine.as_ref().context("this runner was prepared without an engine")
    }

    fn gpu_options(&self, target: &Target) -> Result<Vec<String>> {
        let vendors = target.gpu_vendors();
        if vendors.is_empty() || matches!(target, Target::Host { .. }) {
            return Ok(Vec::new());
        }
        gpu::options(&vendors, self.engine()?.kind, Path::new("/dev"), !system::is_root())
    }

    fn image(&self, target: &Target) -> Result<Option<String>> {
        let platform = match target {
            Target::Host { .. } => return Ok(None),
            Target::Image { reference, .. } => return Ok(Some(reference.clone())),
            Target::Platform(platform) => platform,
        };
        let Setup { arch, rebuild, .. } = self.setup;
        let images = Images { engine: self.engine()?, arch, logs: &self.logs };
        let image =
            images.stack(platform.stack_name(), &platform.base, &platform.packages, rebuild);
        image.map(Some).with_context(|| {
            let (name, place) = (&platform.name, platform.packages_location());
            format!("could not build the image for {name} ({arch})\nthe package list is at {place}")
        })
    }

    fn in_container(
        &self,
        image: &str,
        target: &Target,
        devices: &[String],
        talk: impl FnOnce(&mut Command) -> Result<Answers>,
    ) -> Result<Answers> {
        let engine = self.engine()?;
        let name = format!(
            "misfire-{}",
            files::key([format!("{} {:?}", std::process::id(), SystemTime::now())])
        );
        let mut command = engine.run();
        command.args(["--interactive", "--name", &name]).args(CONFINEMENT).args(devices);
        command.args(["--mount", &read_only_mount(&self.kit.dir, KIT_MOUNT)?]);
        for (variable, value) in target.platform().iter().flat_map(|platform| &platform.environment)
        {
            command.arg(format!("--env={variable}={value}"));
        }
        command.args(["--entrypoint", &format!("{KIT_MOUNT}/{AGENT}"), "--", image]);
        talk(&mut command).inspect_err(|_| {
            let _usually_gone = process::output(&mut engine.command(&["rm", "--force", &name]));
        })
    }

    fn manifest(
        &self,
        plan: &Plan,
        image: Option<String>,
        answers: Answers,
    ) -> Result<RunManifest> {
        let Answers { inventory, observations, .. } = answers;
        let results = plan.scenarios.iter().map(|scenario| {
            let observation = &observations[&scenario.id];
            let has_details = observation.details.iter().any(|rank| *rank != RankDetail::default());
            let result = ScenarioResult {
                outcome: observation.outcome.to_string(),
                verdict: Some(Verdict::of(scenario.intent, &observation.outcome)),
                diagnosis: observation.diagnosis.clone(),
                ranks: if has_details { observation.details.clone() } else { Vec::new() },
            };
            (scenario.id.clone(), result)
        });
        let mut settings = inventory.settings;
        settings.extend(plan.target.platform().into_iter().flat_map(|p| p.environment.clone()));
        Ok(RunManifest {
            format: FORMAT,
            platform: plan.target.name().to_owned(),
            emulated: Some(inventory.arch != std::env::consts::ARCH),
            arch: inventory.arch,
            system: inventory.system,
            settings: Some(settings),
            loaded: inventory.loaded,
            gpu_present: Some(inventory.gpu_present),
            commit: self.commit.clone(),
            packages: inventory.packages,
            results: results.collect(),
            libraries: inventory.libraries,
            gpus: inventory.gpus.into_iter().map(|(api, model)| (api.to_string(), model)).collect(),
            misfire: Some(crate::VERSION.to_owned()),
            image_digest: image.as_ref().map(|image| self.engine()?.digest(image)).transpose()?,
            image,
            filter: Some(plan.filter.as_str().to_owned()),
            fingerprint: Some(plan.fingerprint(&self.kit.key)?),
        })
    }
}
