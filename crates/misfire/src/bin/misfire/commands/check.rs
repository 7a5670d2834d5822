use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use misfire::build::kit::Kit;
use misfire::build::setup::Setup;
use misfire::inputs::project::Project;
use misfire::machine::exit::Exit;
use misfire::util::{files, text};
use misfire::workflow::check;
use misfire_protocol::check::CHECKER_FILE;

/// Find mismatched collectives in an unmodified MPI program
#[derive(clap::Args)]
#[command(
    after_help = "Exit codes: 0 nothing found, 1 a finding, 2 could not check, 3 no finding but the program failed."
)]
pub struct Check {
    /// End the job once ranks wait in MPI and no call has returned for this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Also write the result here, as JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// A folder that every rank can write in [default: the temporary folder]
    #[arg(long, value_name = "DIR")]
    scratch: Option<PathBuf>,
    /// The launcher and its arguments, such as `mpirun -n 4 ./app`
    #[arg(value_name = "LAUNCHER", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

fn seconds(text: &str) -> Result<Duration> {
    let duration = Duration::try_from_secs_f64(text.parse()?)?;
    ensure!(!duration.is_zero(), "it has to be more than zero");
    Ok(duration)
}

impl Check {
    pub fn run(self) -> Result<Exit> {
        if let Some(report) = &self.report {
            files::ensure_writable(report)?;
            // An earlier run's report must never stand in for one that fails.
            files::remove(&files::behind_links(report)?)?;
        }
        if self.scratch.is_none() {
            files::temporary()?;
        }
        let setup = Setup::native();
        let kit = Kit::get_or_build(&setup, &Project::of_user()?.logs(setup.arch))?;
        let scratch = std::path::absolute(self.scratch.unwrap_or_else(env::temp_dir))?;
        let conclusion =
            check::run(&kit.dir.join(CHECKER_FILE), &scratch, &self.command, self.timeout)?;
        check::tell(&conclusion.lines());
        if let Some(report) = &self.report {
            files::write_whole(report, &text::json(&conclusion)?)?;
        }
        Ok(conclusion.exit())
    }
}
