//! Turns Ctrl-C and `SIGTERM` into an error, so that whatever is under way gets cleaned up.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Once};

use anyhow::{Result, ensure};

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
