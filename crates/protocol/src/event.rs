//! What the agent asks of a probe, and what each rank writes back.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Api, Library};

/// Names the launch's folder. It also marks every process that belongs to the launch.
pub const LAUNCH_DIR_VARIABLE: &str = "MISFIRE_LAUNCH";
pub const RANK_VARIABLE: &str = "MISFIRE_RANK";
/// Where a process finds its rank before MPI can tell it.
pub const RANK_VARIABLES: [&str; 5] =
    [RANK_VARIABLE, "OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"];

/// The files through which the agent and the ranks of one launch talk.
#[derive(Clone, Debug)]
pub struct LaunchFiles(pub PathBuf);

impl LaunchFiles {
    /// Unique on this machine while the launch lasts.
    pub fn name(&self) -> String {
        self.0.file_name().unwrap_or_default().display().to_string()
    }

    pub fn task(&self) -> PathBuf {
        self.0.join("task.json")
    }

    pub fn events(&self, rank: usize) -> PathBuf {
        self.0.join(format!("rank-{rank}.events"))
    }

    pub fn output(&self, rank: usize) -> PathBuf {
        self.0.join(format!("rank-{rank}.output"))
    }

    /// A program's standard output. A probe's goes into [`Self::output`] with its standard error.
    pub fn printed(&self, rank: usize) -> PathBuf {
        self.0.join(format!("rank-{rank}.printed"))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    pub api: Api,
    pub ranks: usize,
    /// Report the libraries and their versions first.
    pub identify: bool,
    /// Initialise the library before the first script.
    pub initialise: bool,
    pub scripts: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Death {
    Exit(i32),
    Signal(String),
}

/// A process's counters at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub cpu: Duration,
    pub page_faults: u64,
    pub times_scheduled: u64,
    pub all_threads_asleep: bool,
}

/// One line of a rank's event file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Event {
    Started {
        pid: u32,
    },
    Loaded {
        name: String,
        library: Library,
    },
    /// The model of the GPU that scripts will run on.
    Gpu(String),
    /// Every file that the process has mapped.
    Mapped(Vec<PathBuf>),
    /// Start-up is over. A killed rank would leave the listed shared-memory files behind.
    Ready {
        shared_memory: Vec<PathBuf>,
    },
    /// The next script begins.
    Begin,
    /// `tested` is false for the calls that only prepare the ones under test.
    Call {
        function: String,
        tested: bool,
    },
    Return {
        name: String,
        message: Option<String>,
    },
    /// Qualifies the last return, and is part of the outcome.
    Remark(String),
    /// A raw value, kept as evidence only.
    Show(String),
    Skip(String),
    /// The script ran to its end on this rank.
    End,
    /// The script ran to its end on every rank.
    Met,
    /// misfire itself went wrong.
    Fault(String),
    /// From the rank's monitor: the rank is gone.
    Died(Death),
    /// From the rank's monitor: the launcher has ended the job.
    Dismissed,
    /// From the monitor of a rank that may be on another host, where the agent cannot look.
    Pulse(Usage),
}
