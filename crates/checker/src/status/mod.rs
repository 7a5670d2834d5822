//! What the rank is doing, and the thread that tells the supervisor.

pub mod activity;
pub mod open_requests;
pub mod report;
pub mod watchdog;
