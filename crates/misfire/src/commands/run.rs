use std::path::PathBuf;

use anyhow::Result;
use misfire::baseline::Baseline;
use misfire::changes::Changes;
use misfire::exit::Exit;
use misfire::filter::Filter;
use misfire::plan::{Plan, Target};
use misfire::project::Project;
use misfire::run::{Runner, Setup};
use misfire::{files, text};

/// Run the scenarios on one stack and write a run manifest
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("target").required(true))]
pub struct Run {
    /// A platform from manifests/platforms; its image is built if need be
    #[arg(long, value_name = "NAME", group = "target")]
    platform: Option<String>,
    /// An existing container image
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
    #[command(flatten)]
    setup: Setup,
}

impl Run {
    pub fn run(self) -> Result<Exit> {
        let project = Project::locate();
        let mut baseline = Baseline::default();
        let target = match (self.platform, self.image) {
            (Some(name), _) => {
                let platform = project.platform(&name)?;
                let platform = if self.gpu { platform.with_gpu()? } else { platform };
                baseline = Baseline::load(&project, &platform.name, self.setup.arch)?;
                Target::Platform(Box::new(platform))
            }
            (_, Some(reference)) => Target::Image { reference, gpu: self.gpu },
            _ => Target::Host { gpu: self.gpu },
        };
        let plan = Plan::new(target, self.filter.unwrap_or_default())?;
        files::ensure_writable(&self.out)?;

        let runner = Runner::prepare(&project, &self.setup, !self.host)?;
        let manifest = runner.run(&plan, &baseline, self.isolate)?.manifest;
        manifest.write(&self.out)?;
        text::print(&format!("{}\nwrote {}\n", manifest.summary(), self.out.display()))?;

        let changes = Changes::new(&baseline, &manifest)?;
        if baseline.is_empty() || changes.is_empty() {
            return Ok(Exit::Clean);
        }
        text::print(&changes.to_string())?;
        Ok(Exit::Differs)
    }
}
