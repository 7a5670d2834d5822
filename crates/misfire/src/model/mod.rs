//! What every later folder speaks of: architectures, filters and the run manifest.

pub mod arch;
pub mod filter;
pub mod gpu;
pub mod manifest;
