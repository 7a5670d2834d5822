pub mod check;
pub mod diff;
pub mod list;
pub mod report;
pub mod repro;
pub mod run;
pub mod schema;
