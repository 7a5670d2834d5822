//! Compares a rank's claim with the other ranks'.

pub mod agreement;
pub mod post;
