//! Times shared launches against one launch a scenario, and checks that their outcomes agree.

use anyhow::Result;
use misfire::build::setup::Setup;
use misfire::execute::plan::{Plan, Target};
use misfire::execute::runner::{Run, Runner};
use misfire::inputs::baseline::Baseline;
use misfire::inputs::project::Project;
use misfire::machine::exit::Exit;
use misfire::model::filter::Filter;
use misfire::results::diff::differences;
use misfire::util::text;

#[derive(clap::Args)]
pub struct Launches {
    /// Can be repeated
    #[arg(long = "platform", value_name = "NAME", default_values = ["mpich-4", "openmpi-5"])]
    platforms: Vec<String>,
    /// Only the scenarios that match; `*` also matches `/`
    #[arg(long, value_name = "GLOB")]
    filter: Option<Filter>,
    #[command(flatten)]
    pub setup: Setup,
}

impl Launches {
    pub fn run(self) -> Result<Exit> {
        let project = Project::locate();
        let runner = Runner::prepare(&project, &self.setup, true)?;
        let mut exit = Exit::Clean;
        for name in &self.platforms {
            let target = Target::Platform(Box::new(project.platform(name)?));
            let plan = Plan::new(target, self.filter.clone().unwrap_or_default())?;
            let baseline = Baseline::load(&project, name, self.setup.arch)?;
            let (shared, isolated) =
                (runner.run(&plan, &baseline, false)?, runner.run(&plan, &baseline, true)?);

            let outcomes = |run: &Run| baseline.updated_by(&run.manifest).map(|seen| seen.outcomes);
            let disagreements =
                differences(&outcomes(&isolated)?, &outcomes(&shared)?, String::clone);
            let cost = |run: &Run| {
                format!("{:.1} s in {} launches", run.duration.as_secs_f64(), run.launches)
            };
            text::print(&format!(
                "{name}: {}; isolated {}; shared {}; {:.1} times faster; {}\n",
                text::count(plan.scenarios.len(), "scenario"),
                cost(&isolated),
                cost(&shared),
                isolated.duration.div_duration_f64(shared.duration),
                text::count(disagreements.len(), "disagreement"),
            ))?;
            for disagreement in disagreements {
                text::print(&format!("  {disagreement}\n"))?;
                exit = Exit::Differs;
            }
        }
        Ok(exit)
    }
}
