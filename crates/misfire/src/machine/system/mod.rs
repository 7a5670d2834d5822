//! The one boundary to the operating system. Scenarios run only on Linux; `list`, `diff` and
//! `report` run anywhere.

#[cfg_attr(not(target_os = "linux"), path = "no_descendants.rs")]
mod descendants;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "other.rs")]
mod imp;

pub use descendants::*;
pub use imp::*;
