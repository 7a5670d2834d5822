//! The supervisor's side of the collective checker, shared by `misfire check` and the agent.
//!
//! Ranks only publish their own state. One process puts the states together, so a finding can
//! group the ranks, is printed once, and does not depend on an MPI that may be stuck.

mod finding;
mod folder;
mod job;
mod locator;
mod mismatch;
mod stuck;

pub use finding::{Finding, Group, Kind};
pub use folder::Folder;
pub use job::{Job, Locate, worlds_of_one};
pub use locator::Locator;
