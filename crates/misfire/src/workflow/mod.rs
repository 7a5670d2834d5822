//! Whole commands, which join the folders before this one.

pub mod bless;
pub mod check;
pub mod ci;
pub mod fuzz;
pub mod init;
pub mod latest;
pub mod releases;
pub mod selection;
pub mod verify;
