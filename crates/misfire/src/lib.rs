//! Makes MPI and GPU libraries fail on purpose, and compares how they do.
//!
//! Everything goes through a [`RunManifest`], which holds each scenario's outcome on one stack.
//!
//! | To | Call |
//! |---|---|
//! | Read one from a file, or take a platform's baseline | [`load()`] |
//! | Make one, by running scenarios on a platform, an image or this host | [`Run`] |
//! | See what differs between two | [`diff()`] |
//!
//! ```
//! let (from, to) = (misfire::load("openmpi-5@x86_64")?, misfire::load("mpich-4@x86_64")?);
//! let id = "mpi/topo/MPI_Graph_neighbors_count/rank=size";
//! assert_eq!(from.results[id].outcome, "success");
//! assert_eq!(to.results[id].outcome, "MPI_ERR_RANK");
//!
//! let diff = misfire::diff(&from, &to)?;
//! assert!(diff.outcomes.iter().any(|group| group.ids.iter().any(|other| other == id)));
//! # Ok::<(), misfire::Error>(())
//! ```
//!
//! Names are looked up as the `misfire` command does: in the nearest project above the current
//! folder, and then among the built-in platforms.
#![warn(missing_docs)]

// The folders, for this workspace's own programs. `ARCHITECTURE.md` gives their order.
#[doc(hidden)]
pub mod build;
#[doc(hidden)]
pub mod execute;
#[doc(hidden)]
pub mod inputs;
#[doc(hidden)]
pub mod machine;
#[doc(hidden)]
pub mod model;
#[doc(hidden)]
pub mod results;
#[doc(hidden)]
pub mod util;
#[doc(hidden)]
pub mod workflow;

mod api;

pub use api::{Error, Run, diff, load};
pub use misfire_catalog::{Catalog, Intent, Scenario, Verdict};
pub use model::arch::Arch;
pub use model::manifest::{RunManifest, ScenarioResult};
pub use results::diff::{Diff, Group, Kind};

/// This version of misfire.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
