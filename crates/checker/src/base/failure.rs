//! A failure of the checker itself, which must never pass for the program's.

use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fs};

use misfire_protocol::check::{FAILURE_FILE, FOLDER_VARIABLE};

static FOLDER: LazyLock<Option<PathBuf>> =
    LazyLock::new(|| env::var_os(FOLDER_VARIABLE).map(PathBuf::from));

/// Where the supervisor looks.
pub fn folder() -> &'static PathBuf {
    FOLDER.as_ref().unwrap_or_else(|| {
        give_up(&format!("the checker is loaded, but {FOLDER_VARIABLE} is not set"))
    })
}

pub fn give_up(reason: &str) -> ! {
    eprintln!("misfire check: {reason}");
    let _best_effort = FOLDER.as_ref().map(|folder| fs::write(folder.join(FAILURE_FILE), reason));
    // SAFETY: it only ends the process.
    unsafe { libc::_exit(2) }
}
