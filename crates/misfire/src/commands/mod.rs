pub mod diff;
pub mod list;
pub mod repro;
pub mod run;
