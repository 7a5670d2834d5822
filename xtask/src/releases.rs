use std::path::PathBuf;

use anyhow::Result;
use misfire::build::setup::Setup;
use misfire::execute::runner::Runner;
use misfire::inputs::history;
use misfire::inputs::project::Project;
use misfire::machine::exit::Exit;
use misfire::model::filter::Filter;
use misfire::util::text::{self, count};
use misfire::workflow::releases::{self, watch};

/// Run what the history of releases lacks, and bisect each known bug; it resumes where it stopped
#[derive(clap::Args)]
pub struct History {
    /// Conda packages [default: those that have a history]
    packages: Vec<String>,
    /// Leave out the releases before this one
    #[arg(long, value_name = "VERSION")]
    from: Option<String>,
    #[command(flatten)]
    scope: Scope,
}

/// Run the newest release of each library, and write its diff and the report as a static site
#[derive(clap::Args)]
pub struct Watch {
    /// The site's folder
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    scope: Scope,
}

#[derive(clap::Args)]
struct Scope {
    /// Only the scenarios that match; `*` also matches `/`
    #[arg(long, value_name = "GLOB", default_value = "*")]
    filter: Filter,
    #[command(flatten)]
    setup: Setup,
}

impl History {
    pub fn run(mut self, project: &Project) -> Result<Exit> {
        if self.packages.is_empty() {
            self.packages =
                history::History::all(project)?.into_iter().map(|it| it.package).collect();
        }
        let (runner, mut exit) = (Runner::prepare(project, &self.scope.setup, true)?, Exit::Clean);
        for package in &self.packages {
            let (filter, from) = (&self.scope.filter, self.from.as_deref());
            let unusable = releases::history::extend(project, &runner, package, filter, from)?;
            let news = match Vec::from_iter(unusable).join(", ") {
                none if none.is_empty() => "the history is complete".to_owned(),
                list => {
                    exit = Exit::Failed;
                    format!("the history lacks {list}, which could not be run")
                }
            };
            text::print(&format!("{package}: {news}\n"))?;
        }
        Ok(exit)
    }
}

impl Watch {
    pub fn run(self, project: &Project) -> Result<Exit> {
        let runner = Runner::prepare(project, &self.scope.setup, true)?;
        for library in watch::publish(project, &runner, &self.scope.filter, &self.out)? {
            let watch::Watched { package, newest, earlier, changes, .. } = library;
            text::print(&format!(
                "{package} {newest}: {} since {earlier}\n",
                count(changes, "change")
            ))?;
        }
        text::print(&format!("wrote {}\n", self.out.display()))?;
        Ok(Exit::Clean)
    }
}
