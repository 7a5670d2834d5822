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
const CASES: u64 = 15_000;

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
            cases: Some(CASES),
            plain: true,
            ..Options::default()
        };
        let mut campaign = Fuzz::open(&project, &options)?;
        // The first sitting meets the library's bugs, and the second has learnt to leave them out.
        let mut rate = || -> Result<f64> {
            let (before, start) = (campaign.cases_run(), Instant::now());
            campaign.run(&runner, &plan, Vec::new(), RANKS)?;
            Ok((campaign.cases_run() - before) as f64 / start.elapsed().as_secs_f64())
        };
        let (first, second) = (rate()?, rate()?);
        let ratio = second / alone;
        text::print(&format!(
            "{name}: {first:.0} and then {second:.0} cases a second; {alone:.1} with a launch each; {ratio:.0} times faster\n"
        ))?;
    }
    Ok(())
}
