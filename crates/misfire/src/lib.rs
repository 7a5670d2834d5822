//! Plans and performs runs, and compares their results. `ARCHITECTURE.md` has the map.

mod agent;
pub mod arch;
pub mod baseline;
pub mod changes;
pub mod check;
pub mod comparison;
pub mod diff;
pub mod engine;
pub mod exit;
pub mod files;
pub mod filter;
pub mod git;
pub mod gpu;
pub mod host;
mod html;
pub mod image;
pub mod imports;
pub mod kit;
pub mod known_bugs;
pub mod manifest;
mod markdown;
pub mod plan;
pub mod platform;
pub mod progress;
pub mod project;
pub mod recorded;
pub mod report;
pub mod repro;
pub mod revisions;
pub mod run;
pub mod summary;
pub mod text;
pub mod toolchain;
pub mod unstable;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
