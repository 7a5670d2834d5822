//! The checker, which `misfire check` preloads into every rank.
//!
//! A call comes in through `interpose`. Its handler in `calls` collectives the arguments into a claim of
//! the `model`, `agree` compares that with the other ranks', and then the library gets the call
//! unchanged. Nothing is printed here: `status` publishes the rank's state, and the supervisor works
//! out the finding from all of them.
// Its entry points are in assembly. Elsewhere it is empty, and says that nothing was checked.
#![cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
#![allow(unsafe_code)]

mod agree;
mod base;
mod calls;
mod interpose;
mod model;
mod status;
