//! Times each platform of the default tier, and what the simulated driver's adds to the others.

use std::time::Duration;

use anyhow::Result;
use misfire::build::setup::Setup;
use misfire::execute::plan::{Plan, Target};
use misfire::execute::runner::Runner;
use misfire::inputs::baseline::Baseline;
use misfire::inputs::project::Project;
use misfire::model::filter::Filter;
use misfire::util::text;
use misfire::workflow::selection::{Leg, Selection};

pub fn run(setup: &Setup) -> Result<()> {
    let project = Project::locate();
    let runner = Runner::prepare(&project, setup, true)?;
    let (mut simulated, mut others) = (Duration::ZERO, Duration::ZERO);
    let selection = Selection { arches: vec![setup.arch], ..Selection::default() };
    for Leg { platform, arch } in selection.legs(&project)? {
        let baseline = Baseline::expected(&project, &platform, arch)?;
        let plan = Plan::new(Target::Platform(Box::new(platform.clone())), Filter::default())?;
        let run = runner.run(&plan, &baseline, false)?;
        *if platform.simulated_driver { &mut simulated } else { &mut others } += run.duration;
        let (name, seconds) = (platform.name, run.duration.as_secs_f64());
        text::print(&format!("{name}: {seconds:.1} s in {} launches\n", run.launches))?;
    }
    let share = 100.0 * simulated.div_duration_f64(others);
    let others = others.as_secs_f64();
    Ok(text::print(&format!("the simulated driver adds {share:.0}% to {others:.1} s\n"))?)
}
