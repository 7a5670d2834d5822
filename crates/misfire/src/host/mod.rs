//! The machine that misfire itself runs on.

pub mod consent;
pub mod interrupt;
pub mod network;
pub mod owner;
pub mod process;
pub mod system;
