//! Marks what this process makes, so that a later one can remove it if this one is killed.
//!
//! Each process has a folder in the cache, and a lock beside it that lasts as long as it lives.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};
use std::time::SystemTime;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::cache;
use crate::util::files;

pub const FOLDER: &str = "misfire-runs";

pub static ID: LazyLock<String> =
    LazyLock::new(|| files::key([format!("{} {:?}", std::process::id(), SystemTime::now())]));
static CLAIM: OnceLock<(PathBuf, File)> = OnceLock::new();

/// For containers, networks and volumes.
pub fn label() -> String {
    label_of(&ID)
}

pub(crate) fn label_of(id: &str) -> String {
    format!("misfire.owner={id}")
}

fn claim() -> Result<&'static Path> {
    if CLAIM.get().is_none() {
        let dir = cache::folder()?.join(FOLDER).join(&*ID);
        let make = || -> Result<File> {
            fs::create_dir_all(dir.with_file_name(""))?;
            let lock = File::create(dir.with_extension("lock"))?;
            lock.lock()?;
            Ok(fs::create_dir_all(&dir).map(|()| lock)?)
        };
        let lock = make()
            .with_context(|| format!("cannot write in {}", dir.with_file_name("").display()))?;
        CLAIM.get_or_init(|| (dir, lock));
    }
    Ok(&CLAIM.get().expect("just set").0)
}

/// A temporary folder, on the cache's file system.
pub fn scratch() -> Result<TempDir> {
    Ok(tempfile::tempdir_in(claim()?)?)
}

/// The same in `TMPDIR`, which on a cluster is the node's own disk.
pub fn temporary() -> Result<TempDir> {
    claim()?;
    Ok(tempfile::Builder::new().prefix(&temporary_prefix(&ID)).tempdir()?)
}

fn temporary_prefix(id: &str) -> String {
    format!("misfire-{id}-")
}

fn remove_folders(dir: &Path, id: &str) {
    let all = fs::read_dir(env::temp_dir()).into_iter().flatten().flatten();
    let own = all.filter(|it| it.file_name().to_string_lossy().starts_with(&temporary_prefix(id)));
    for folder in own.map(|it| it.path()).chain([dir.to_owned()]) {
        let _the_next_run_tries_again = fs::remove_dir_all(folder);
    }
}

/// The last thing that a process does.
pub fn release() {
    if let Some((dir, _lock)) = CLAIM.get() {
        forget(dir);
    }
}

fn forget(dir: &Path) {
    let _the_next_run_tries_again =
        fs::remove_dir_all(dir).and(fs::remove_file(dir.with_extension("lock")));
}

/// Removes each dead process's folders, and forgets it once `remove` has removed what carries its
/// id. Says whether any other process is alive.
pub fn bury_the_dead(remove: impl Fn(&str) -> bool) -> Result<bool> {
    let (own, mut is_any_alive) = (claim()?, false);
    for path in files::list(&own.with_file_name(""), "lock")? {
        let dir = path.with_extension("");
        let Ok(lock) = File::options().write(true).open(&path) else { continue };
        if lock.try_lock().is_err() {
            is_any_alive |= dir != own;
            continue;
        }
        let id = dir.file_name().unwrap_or_default().to_string_lossy();
        remove_folders(&dir, &id);
        if remove(&id) {
            forget(&dir);
        }
    }
    Ok(is_any_alive)
}
