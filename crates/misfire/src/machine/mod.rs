//! The machine that misfire itself runs on, and where its own files are.

pub mod cache;
pub mod consent;
pub mod exit;
pub mod git;
pub mod interrupt;
pub mod network;
pub mod owner;
pub mod process;
pub mod progress;
pub mod sources;
pub mod system;
