//! Hashing, locking and giving up. Nothing here knows MPI.

pub mod failure;
pub mod hash;

use std::sync::{Mutex, MutexGuard};

/// A panic ends the process, so no lock is ever poisoned.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("not poisoned")
}
