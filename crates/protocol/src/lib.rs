//! The wire types between the host, the agent and the probes. No IO happens here.
//!
//! The host sends the agent one [`Job`] and reads back [`Report`]s. The agent gives each probe a
//! [`Task`] and reads back [`Event`]s, from which it works out each scenario's [`Outcome`].

pub mod check;
mod event;
mod job;
mod line;
mod outcome;
mod package;

pub use event::{
    Death, Event, LAUNCH_DIR_VARIABLE, LaunchFiles, RANK_VARIABLE, RANK_VARIABLES, Task,
};
pub use job::{Api, Case, Inventory, Job, Library, Observation, RankDetail, Report, Start};
pub use outcome::{Fatal, Outcome, RankOutcome, Returned, SUCCESS};
pub use package::PackageSystem;

/// How many ranks every MPI scenario runs on.
pub const MPI_RANKS: usize = 2;
