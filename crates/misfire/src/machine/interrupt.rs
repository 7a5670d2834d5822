//! Turns Ctrl-C and `SIGTERM` into an error, so that whatever is under way gets cleaned up.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError::Timeout, Sender};
use std::sync::{Arc, LazyLock, Once};
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::exit::Exit;
use super::system;

static WAS_INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// From now on, whoever waits has to call [`check`].
pub fn catch() -> Result<()> {
    static ONCE: Once = Once::new();
    let mut result = Ok(());
    ONCE.call_once(|| result = system::on_interrupt(&WAS_INTERRUPTED));
    Ok(result?)
}

pub fn check() -> Result<()> {
    ensure!(!WAS_INTERRUPTED.load(Relaxed), "interrupted");
    Ok(())
}

/// For work that cannot call [`check`]. Until the result is dropped, an interrupt that has gone
/// unanswered for a second ends the process.
pub fn enforce() -> Sender<()> {
    let (guard, dropped) = mpsc::channel();
    thread::spawn(move || {
        let mut is_due = false;
        while dropped.recv_timeout(Duration::from_secs(1)) == Err(Timeout) {
            if std::mem::replace(&mut is_due, check().is_err()) {
                crate::util::text::note("error: interrupted");
                std::process::exit(Exit::Failed as i32);
            }
        }
    });
    guard
}
