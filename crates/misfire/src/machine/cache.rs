//! Where the cache is.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::system;
use crate::util::files;

/// Holds fetched tools, and is shared between checkouts. Compute nodes often have a read-only home,
/// and there it is in the temporary folder.
pub fn folder() -> Result<PathBuf> {
    if let Some(chosen) = env::var_os("MISFIRE_CACHE") {
        return Ok(std::path::absolute(chosen)?);
    }
    match usual_cache().filter(|dir| files::is_writable_folder(dir)) {
        Some(dir) => Ok(dir),
        None => system::private_folder(&std::path::absolute(env::temp_dir())?)
            .context("there is no cache folder to write in; set MISFIRE_CACHE"),
    }
}

fn usual_cache() -> Option<PathBuf> {
    std::path::absolute(dirs::cache_dir()?.join("misfire")).ok()
}

/// The cache's folder `name`, if it has been made: perhaps where the home could be written to.
pub fn find(name: &str) -> Result<Option<PathBuf>> {
    let usual = usual_cache().filter(|_| env::var_os("MISFIRE_CACHE").is_none());
    match usual.map(|dir| dir.join(name)).filter(|dir| dir.exists()) {
        Some(dir) => Ok(Some(dir)),
        None => Ok(Some(folder()?.join(name)).filter(|dir| dir.exists())),
    }
}
