//! The command that starts each API's ranks.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use misfire_protocol::{Api, Job, MPI_RANKS, RANK_VARIABLE, Task};

use crate::{mpi, sycl};

pub struct Programs {
    agent: PathBuf,
    mpi: Option<mpi::Installation>,
    sycl: Option<sycl::Probe>,
}

impl Programs {
    pub fn find(job: &Job) -> Result<Self> {
        Ok(Programs {
            agent: env::current_exe()?,
            mpi: if job.apis.contains(&Api::Mpi) { mpi::Installation::find()? } else { None },
            sycl: if job.apis.contains(&Api::Sycl) { sycl::Probe::build(job)? } else { None },
        })
    }

    /// Why the API's scenarios cannot be launched, if they cannot.
    pub fn missing(&self, api: Api) -> Option<&'static str> {
        match api {
            Api::Mpi if self.mpi.is_none() => Some("no mpiexec or mpirun on PATH"),
            Api::Sycl if self.sycl.is_none() => Some("no icpx on PATH"),
            _ => None,
        }
    }

    /// The command for `task`, and the number of ranks that it starts.
    pub fn command(&self, task: &Task, launch_dir: &Path) -> (Command, usize) {
        if let (Api::Mpi, Some(mpi)) = (task.api, &self.mpi) {
            let mut command = mpi.command(launch_dir);
            command.arg(&self.agent).arg("rank").arg(&self.agent).arg("load");
            command.args(&mpi.library_files).env_remove(RANK_VARIABLE);
            return (command, MPI_RANKS);
        }
        let mut command = Command::new(&self.agent);
        command.arg("rank").env(RANK_VARIABLE, "0");
        match (task.api, &self.sycl) {
            (Api::Sycl, Some(probe)) => command.args(probe.command_line(task)),
            _ => command.arg(&self.agent).arg("load"),
        };
        (command, 1)
    }
}
