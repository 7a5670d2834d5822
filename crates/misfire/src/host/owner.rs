//! Marks what this process makes, so that a later one can remove it if this one is killed.
//!
//! Each process has a folder in the cache, and a lock beside it that lasts as long as it lives.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::{interrupt, process};
use crate::engine::Engine;
use crate::{files, sources};

pub const FOLDER: &str = "misfire-runs";
const CANCELLED_BUILD: Duration = Duration::from_secs(30);

pub static ID: LazyLock<String> =
    LazyLock::new(|| files::key([format!("{} {:?}", std::process::id(), SystemTime::now())]));
static CLAIM: OnceLock<(PathBuf, File)> = OnceLock::new();

/// For containers, networks and volumes.
pub fn label() -> String {
    label_of(&ID)
}

fn label_of(id: &str) -> String {
    format!("misfire.owner={id}")
}

fn claim() -> Result<&'static Path> {
    if CLAIM.get().is_none() {
        let dir = sources::cache()?.join(FOLDER).join(&*ID);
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

/// Removes what dead processes left, and says whether any other is alive.
pub fn sweep(engine: Option<&Engine>) -> Result<bool> {
    let (own, mut is_any_alive) = (claim()?, false);
    for path in files::list(&own.with_file_name(""), "lock")? {
        let dir = path.with_extension("");
        let Ok(lock) = File::options().write(true).open(&path) else { continue };
        if lock.try_lock().is_err() {
            is_any_alive |= dir != own;
        } else if let (Some(engine), Some(id)) = (engine, dir.file_name()) {
            let id = id.to_string_lossy();
            if remove_containers(engine, &id).and_then(|()| remove_scaffolding(engine, &id)).is_ok()
            {
                forget(&dir);
            }
        }
    }
    Ok(is_any_alive)
}

/// With their networks and volumes.
pub fn remove_containers(engine: &Engine, id: &str) -> Result<()> {
    let filter = format!("--filter=label={}", label_of(id));
    for (list, remove) in [
        (&["ps", "--all"][..], &["rm", "--force"][..]),
        (&["network", "ls"], &["network", "rm"]),
        (&["volume", "ls"], &["volume", "rm"]),
    ] {
        let found = || process::output(engine.command(list).args(["--quiet", &filter]));
        // The engine may be removing a container already, and holds on to its network until then.
        retry(|| match found()? {
            names if names.is_empty() => Ok(()),
            names => process::output(engine.command(remove).args(names.lines())).map(drop),
        })?;
    }
    Ok(())
}

/// The first stage of a build, whose layers hold the host's CA bundle and proxy settings.
pub fn remove_scaffolding(engine: &Engine, id: &str) -> Result<()> {
    let filter = format!("--filter=label=misfire.scaffold={id}");
    if interrupt::check().is_err() {
        retry(|| {
            let containers =
                process::output(&mut engine.command(&["ps", "--all", "--quiet", &filter]))?;
            containers.is_empty().then_some(()).context("the engine is still cancelling a build")
        })?;
    }
    // Docker refuses while another process is pruning.
    retry(|| {
        process::output(&mut engine.command(&["image", "prune", "--force", &filter])).map(drop)
    })
}

fn retry(attempt: impl Fn() -> Result<()>) -> Result<()> {
    let start = Instant::now();
    loop {
        match attempt() {
            Err(_) if start.elapsed() < CANCELLED_BUILD => {
                thread::sleep(Duration::from_millis(200))
            }
            result => return result,
        }
    }
}
