//! Reading and writing the files that users keep.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::de::{DeserializeOwned, IgnoredAny};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

/// Reads UTF-8 text, without the byte-order mark that some editors add.
pub fn read_text(path: &Path) -> Result<String> {
    let text =
        fs::read_to_string(path).with_context(|| format!("could not read {}", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

pub fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<T> {
    toml::from_str(&read_text(path)?).with_context(|| format!("{} has a mistake", path.display()))
}

/// The keys of a JSON object, which say what kind of file it is.
pub fn json_keys(text: &str) -> Result<BTreeSet<String>> {
    Ok(serde_json::from_str::<BTreeMap<String, IgnoredAny>>(text)?.into_keys().collect())
}

/// The files in `dir` with this extension, sorted. A folder that does not exist has none.
pub fn list(dir: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    if dir.exists() {
        for entry in
            fs::read_dir(dir).with_context(|| format!("could not read {}", dir.display()))?
        {
            paths.push(entry?.path());
        }
    }
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    Ok(paths)
}

/// Replaces `path` in one step, so that an interruption leaves the old file or the new one.
pub fn write_whole(path: &Path, text: &str) -> Result<()> {
    let write = || -> Result<()> {
        let mut file = scratch_beside(path)?;
        file.write_all(text.as_bytes())?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("could not write {}", path.display()))
}

pub fn remove(path: &Path) -> Result<()> {
    let removed = if path.exists() { fs::remove_file(path) } else { Ok(()) };
    removed.with_context(|| format!("could not remove {}", path.display()))
}

/// Fails now rather than after the work whose result belongs in `path`.
pub fn ensure_writable(path: &Path) -> Result<()> {
    scratch_beside(path).map(drop).with_context(|| format!("cannot write {}", path.display()))
}

fn scratch_beside(path: &Path) -> Result<NamedTempFile> {
    ensure!(path.is_file() || !path.exists(), "it is not a regular file");
    let path = std::path::absolute(path)?;
    let dir = path.parent().context("it has no folder")?;
    fs::create_dir_all(dir)?;
    // Made like any other file, so that it gets the user's usual permissions.
    Ok(tempfile::Builder::new().make_in(dir, |path| fs::File::create_new(path))?)
}

/// A short name for some content, which changes when any part of it does.
pub fn key(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part);
    }
    format!("{:.16x}", hasher.finalize())
}
