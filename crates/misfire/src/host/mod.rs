//! The machine that misfire itself runs on.

pub mod consent;
pub mod network;
pub mod process;
pub mod system;
