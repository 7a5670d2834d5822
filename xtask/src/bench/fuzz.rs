//! How many small cases `misfire fuzz` runs in a second, against one launch for each scenario.

use std::time::Instant;

use anyhow::Result;
use misfire::build::setup::Setup;
use misfire::execute::plan::{Plan, Target};
use misfire::execute::runner::Runner;
use misfire::inputs::baseline::Baseline;
use misfire::inputs::project::Project;
use misfire::machine::owner;
use misfire::util::text;
use misfire::workflow::fuzz::{Fuzz, Options};

/// Two, so that no rank waits for a core.
const RANKS: usize = 2;
const SECONDS: u64 = 25;

pub fn run(setup: &Setup) -> Result<()> {
    let project = Project::locate();
    let runner = Runner::prepare(&project, setup, true)?;
    for name in ["mpich-4", "openmpi-5"] {
        let target = Target::Platform(Box::new(project.platform(name)?));
        let plan = Plan::new(target, "mpi/coll/MPI_All*/valid".parse()?)?;
        let isolated = runner.run(&plan, &Baseline::default(), true)?;
        let alone = plan.scenarios.len() as f64 / isolated.duration.as_secs_f64();

        let folder = owner::temporary()?;
        let options = Options {
            out: folder.path().into(),
            seed: Some(1),
            time: Some(SECONDS),
            plain: true,
            ..Options::default()
        };
        let mut campaign = Fuzz::open(&project, &options)?;
        let start = Instant::now();
        campaign.run(&runner, &plan, Vec::new(), RANKS)?;
        let (cases, seconds) = (campaign.cases_run() as f64, start.elapsed().as_secs_f64());
        let (in_all, searching) =
            (cases / seconds, cases / (seconds - campaign.seconds_on_failures()));
        let ratio = searching / alone;
        text::print(&format!(
            "{name}: {searching:.0} cases a second while it searches, and {in_all:.0} in all; \
             {alone:.1} with a launch each; {ratio:.0} times faster\n"
        ))?;
    }
    Ok(())
}
