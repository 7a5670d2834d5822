use anyhow::{Result, ensure};
use misfire::build::image::place_of;
use misfire::build::setup::Setup;
use misfire::execute::runner::Runner;
use misfire::inputs::config::{Config, OwnScenario};
use misfire::inputs::project::Project;
use misfire::inputs::scripts::Folders;
use misfire::machine::exit::Exit;
use misfire::util::text;
use misfire::workflow::releases::bisect::Bisection;
use misfire_catalog::Catalog;

use super::explain::Format;

/// Find the first release of a conda package in which a scenario has another outcome
#[derive(clap::Args)]
#[command(
    after_help = "Exit codes: 0 it found the change, 1 both ends agree, 2 it could not tell."
)]
pub struct Bisect {
    /// A built-in scenario, one of your scripts, or one of your programs as own/NAME
    id: String,
    /// Such as openmpi, mpich or cuda-nvrtc; or PLATFORM+PACKAGE, such as mpich-5+ucx
    #[arg(long, value_name = "NAME")]
    package: String,
    /// The oldest release to try
    #[arg(long, value_name = "VERSION")]
    from: Option<String>,
    /// The newest release to try
    #[arg(long, value_name = "VERSION")]
    to: Option<String>,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    scripts: Folders,
    #[command(flatten)]
    setup: Setup,
}

impl Bisect {
    pub fn run(self) -> Result<Exit> {
        let (project, id) = (Project::of_user()?, &*self.id);
        let series = &project.series(&self.package)?;
        let (all, programs) =
            (project.catalog_with(&self.scripts)?, Config::load(&project)?.scenarios);
        let catalog = Catalog::new(all.find(id).into_iter().cloned().collect())?;
        let mut program = programs.iter().find(|program| program.id() == id).cloned();
        // It was asked for by name, wherever it usually runs.
        program.iter_mut().for_each(|program| program.platforms = None);
        let ids = all.scenarios().iter().map(|it| it.id.clone());
        ensure!(
            program.is_some() || all.find(id).is_some(),
            "there is no scenario `{id}`{}",
            text::nearest(id, ids.chain(programs.iter().map(OwnScenario::id)))
        );

        let runner = &Runner::prepare(&project, &self.setup, true)?;
        let versions = runner.versions(series)?;
        let place = |version: &Option<String>, otherwise| {
            version.as_ref().map_or(Ok(otherwise), |it| place_of(&series.package, it, &versions))
        };
        let (from, to) = (place(&self.from, 0)?, place(&self.to, versions.len() - 1)?);
        ensure!(from <= to, "--from has to be older than --to");
        let conclusion =
            Bisection { runner, series, id, catalog, program }.among(&versions[from..=to])?;
        text::print(&match self.format {
            Format::Text => conclusion.text(),
            Format::Json => text::json(&conclusion)?,
        })?;
        Ok(conclusion.exit())
    }
}
