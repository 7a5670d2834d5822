//! Turns a plan into a run manifest, by way of the agent.

pub(crate) mod agent;
pub mod container;
pub mod plan;
pub mod reuse;
pub mod runner;
