use anyhow::{Result, ensure};
use misfire::baseline::Baseline;
use misfire::exit::{self, Exit};
use misfire::filter::Filter;
use misfire::plan::{Plan, Target};
use misfire::platform::Platform;
use misfire::project::Project;
use misfire::run::{Runner, Setup};

use crate::selection::Selection;
use crate::verify;

/// Build the images, run the scenarios, check the snapshots and compare the platforms
#[derive(clap::Args)]
pub struct Ci {
    #[command(flatten)]
    pub selection: Selection,
    /// Only the scenarios that match; `*` also matches `/`
    #[arg(long, value_name = "GLOB")]
    pub filter: Option<Filter>,
    /// One launch for each scenario: slower, and beyond doubt
    #[arg(long)]
    pub isolate: bool,
    #[command(flatten)]
    pub setup: Setup,
}

impl Ci {
    pub fn run(self) -> Result<Exit> {
        let (project, arch) = (Project::locate(), self.setup.arch);
        let filter = self.filter.clone().unwrap_or_default();
        let scenarios = filter.scenarios()?;
        let mut platforms = self.selection.platforms(&project)?;
        platforms.retain(|platform| {
            scenarios.iter().any(|scenario| platform.apis.contains(&scenario.api))
        });
        ensure!(
            !platforms.is_empty(),
            "`{}` matches no scenario of these platforms",
            filter.as_str()
        );

        // An earlier run's results must never stand in for those of a run that failed.
        let shell = xshell::Shell::new()?;
        for platform in &platforms {
            shell.remove_path(project.run_manifest(&platform.name, arch))?;
        }
        for file in misfire::summary::FILES {
            shell.remove_path(project.results(arch).join(file))?;
        }

        let runner = Runner::prepare(&project, &self.setup, true)?;
        let run_one = |platform: &Platform| {
            let plan = Plan::new(Target::Platform(Box::new(platform.clone())), filter.clone())?;
            let baseline = Baseline::load(&project, &platform.name, arch)?;
            let run = runner.run(&plan, &baseline, self.isolate)?;
            run.manifest.write(&project.run_manifest(&platform.name, arch))
        };
        let attempts = platforms.into_iter().map(|platform| {
            let failure = run_one(&platform).inspect_err(exit::report).err();
            (platform, failure)
        });
        verify::conclude(&project, arch, attempts.collect())
    }
}
