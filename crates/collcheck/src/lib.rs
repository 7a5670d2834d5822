//! The collective checker, which `misfire check` preloads into every rank.
//!
//! A call comes in through `exports`. Its handler in `calls` turns the arguments into a `claim`,
//! `agreement` compares that with the other ranks' through `post`, and then the library gets the
//! call unchanged. Nothing is printed here: `watchdog` publishes the rank's status, and the
//! supervisor works out the finding from all of them.
// Its entry points are in assembly. Elsewhere it is empty, and says that nothing was checked.
#![cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
#![allow(unsafe_code)]

#[macro_use]
mod library;

mod abi;
mod activity;
mod agreement;
mod buffer;
mod calls;
mod claim;
mod context;
mod datatype;
mod digest;
mod entry;
mod exports;
mod layout;
mod op;
mod post;
mod record;
mod signature;
mod site;
mod status;
mod watchdog;

use std::sync::{Mutex, MutexGuard};

/// A panic ends the process, so no lock is ever poisoned.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("not poisoned")
}

/// For a failure of the checker itself, which must never pass for the program's.
fn give_up(reason: &str) -> ! {
    eprintln!("misfire check: {reason}");
    watchdog::leave_word(reason);
    // SAFETY: it only ends the process.
    unsafe { libc::_exit(2) }
}
