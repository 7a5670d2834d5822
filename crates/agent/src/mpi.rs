//! Finds the MPI under test.

use std::ffi::OsString;
use std::fs;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use misfire_protocol::MPI_RANKS;

use crate::processes;

const OPEN_MPI_FILES: &[&str] = &["libmpi.so.40", "libmpi.so"];
const MPICH_FILES: &[&str] = &["libmpich.so.12", "libmpi.so.12", "libmpi.so.0", "libmpi.so"];

/// The launcher on `PATH`, and the files that its library may be in, likeliest first.
pub struct Installation {
    launcher: PathBuf,
    is_open_mpi: bool,
    pub library_files: Vec<OsString>,
}

impl Installation {
    pub fn find() -> Result<Option<Self>> {
        let Ok(launcher) = which::which("mpiexec").or_else(|_| which::which("mpirun")) else {
            return Ok(None);
        };
        let (_, banner) =
            processes::output(Command::new(&launcher).arg("--version"), Duration::from_secs(120))?;
        let is_open_mpi =
            ["Open MPI", "OpenRTE", "open-mpi"].iter().any(|name| banner.contains(name));
        let names = if is_open_mpi { OPEN_MPI_FILES } else { MPICH_FILES };

        // A module's own library comes before one that the system happens to have.
        let resolved = fs::canonicalize(&launcher)?;
        let prefix = resolved.ancestors().nth(2).unwrap_or(Path::new("/"));
        let beside = ["lib", "lib64", "lib/release"]
            .into_iter()
            .flat_map(|dir| names.iter().map(move |name| prefix.join(dir).join(name)))
            .filter(|file| file.exists())
            .map(PathBuf::into_os_string);
        let library_files = beside.chain(names.iter().map(OsString::from)).collect();
        Ok(Some(Installation { launcher, is_open_mpi, library_files }))
    }

    /// The launcher with its options, ready for the program's name.
    pub fn command(&self, launch_dir: &Path) -> Command {
        let mut command = Command::new(&self.launcher);
        if self.is_open_mpi {
            // Launches run side by side, and would all be bound to the same cores.
            command.args(["--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]);
            // In /dev/shm only a 16-bit hash tells one job's segments from another's.
            for component in ["btl_sm", "osc_sm", "osc_rdma"] {
                command.env(format!("OMPI_MCA_{component}_backing_directory"), launch_dir);
            }
        }
        command.args(["-n", &MPI_RANKS.to_string()]);
        command
    }
}
