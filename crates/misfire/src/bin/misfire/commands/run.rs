use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use misfire::build::setup::Setup;
use misfire::build::{apptainer, engine};
use misfire::execute::plan::{Plan, Target};
use misfire::execute::reuse::Freshness;
use misfire::execute::runner::Runner;
use misfire::inputs::baseline::Baseline;
use misfire::inputs::config::Config;
use misfire::inputs::project::Project;
use misfire::inputs::scripts::Folders;
use misfire::machine::exit::Exit;
use misfire::model::filter::Filter;
use misfire::results::changes::Changes;
use misfire::util::{files, text};
use misfire_catalog::{OWN, OWN_SCRIPTS, Verdict};

use super::mpi_options::MpiOptions;

/// Run the scenarios on one stack and write a run manifest
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("target").required(true))]
pub struct Run {
    /// A platform, or a release such as openmpi=4.1.6; its image is built if need be
    #[arg(long, value_name = "NAME", group = "target")]
    platform: Option<String>,
    /// An existing container image, or an Apptainer .sif file
    #[arg(long, value_name = "REF", group = "target")]
    image: Option<String>,
    /// This machine, with the MPI whose mpiexec is on PATH
    #[arg(long, group = "target")]
    host: bool,
    /// Pass this machine's GPUs in, and fail if CUDA and HIP find none
    #[arg(long)]
    gpu: bool,
    /// Only the scenarios that match; `*` also matches `/`
    #[arg(long, value_name = "GLOB")]
    filter: Option<Filter>,
    /// One launch for each scenario: slower, and beyond doubt
    #[arg(long)]
    isolate: bool,
    /// Where to write the run manifest
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Set a variable in the container; can be repeated
    #[arg(long = "env", value_name = "NAME=VALUE", value_parser = variable, conflicts_with = "host")]
    environment: Vec<(String, String)>,
    #[command(flatten)]
    scripts: Folders,
    #[command(flatten)]
    freshness: Freshness,
    #[command(flatten)]
    mpi: MpiOptions,
    #[command(flatten)]
    setup: Setup,
}

fn variable(text: &str) -> Result<(String, String)> {
    let (name, value) =
        text.split_once('=').filter(|(name, _)| !name.is_empty()).context("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

impl Run {
    pub fn run(mut self) -> Result<Exit> {
        let project = Project::of_user()?;
        let mut baseline = Baseline::default();
        let target = match (self.platform, self.image) {
            (Some(name), _) => {
                let platform = project.platform(&name)?;
                let platform = if self.gpu { platform.with_gpu()? } else { platform };
                baseline = Baseline::expected(&project, &platform, self.setup.arch)?;
                Target::Platform(Box::new(platform))
            }
            (_, Some(reference)) => {
                if apptainer::is_image_file(&reference) {
                    let is_there = reference.contains("://") || Path::new(&reference).is_file();
                    ensure!(is_there, "there is no file {reference}");
                    self.setup.means.engine = Some(engine::Kind::Apptainer);
                }
                Target::Image { reference, gpu: self.gpu }
            }
            _ => Target::Host { gpu: self.gpu },
        };
        let config = Config::load(&project)?;
        let filter = self.filter.or(config.filter).unwrap_or_default();
        let mut plan = Plan::from_catalog(
            &project.catalog_with(&self.scripts)?,
            target,
            filter,
            &config.scenarios,
        )
        .unless_empty()?;
        plan.environment = self.environment;
        self.mpi.apply(&mut plan)?;
        files::ensure_writable(&self.out)?;

        let runner = Runner::prepare(&project, &self.setup, !self.host)?;
        let runner = runner.remembering(&project, self.freshness)?;
        let misfire::execute::runner::Run { manifest, notes, .. } =
            runner.run(&plan, &baseline, self.isolate)?;
        notes.iter().for_each(|note| text::note(&text::plain(note)));
        ensure!(manifest.has_run_anything() || notes.is_empty(), "no scenario could be run");
        manifest.write(&self.out)?;
        for (id, result) in &manifest.results {
            let has_failed = id.starts_with(OWN) && result.verdict != Some(Verdict::Passed);
            let is_qualified = id.starts_with(OWN) && result.diagnosis.is_some();
            if has_failed || is_qualified || id.starts_with(OWN_SCRIPTS) {
                let messages = result.ranks.iter().flat_map(|rank| &rank.messages);
                let why =
                    result.diagnosis.iter().chain(messages).flat_map(|text| text.lines()).take(1);
                let line = [&**id, &result.outcome].into_iter().chain(why);
                text::print(&(text::plain(&Vec::from_iter(line).join(": ")) + "\n"))?;
            }
        }
        text::print(&format!("{}\nwrote {}\n", manifest.summary(), self.out.display()))?;
        plan.target.approve_run(&manifest)?;

        let changes = Changes::new(&baseline, &manifest)?;
        if baseline.is_empty() || changes.is_empty() {
            // With nothing to differ from, only an incomplete check fails the run.
            return Ok(if changes.exit() == Exit::Failed { Exit::Failed } else { Exit::Clean });
        }
        text::print(&changes.to_string())?;
        Ok(changes.exit())
    }
}
