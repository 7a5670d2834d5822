//! Plans and performs runs, and compares their results. `ARCHITECTURE.md` has the map.

mod agent;
pub mod arch;
pub mod baseline;
pub mod changes;
pub mod comparison;
pub mod diff;
pub mod engine;
pub mod exit;
pub mod files;
pub mod filter;
pub mod gpu;
pub mod host;
pub mod image;
pub mod kit;
pub mod known_bugs;
pub mod manifest;
pub mod plan;
pub mod platform;
pub mod progress;
pub mod project;
pub mod recorded;
pub mod repro;
pub mod run;
pub mod text;
pub mod toolchain;
mod twins;
pub mod unstable;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
