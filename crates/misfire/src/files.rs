//! Reading and writing the files that users keep.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde::de::{DeserializeOwned, IgnoredAny};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use crate::project::shown;
use crate::text;

/// The largest run manifest has about 1 MiB for each 2,000 scenarios.
const LARGEST_FILE: u64 = 256 << 20;
const LARGEST_TOML: u64 = 1 << 20;
/// How a file that is still being written is named.
const PARTIAL: &str = ".misfire-partial-";

/// Reads UTF-8 text, without the byte-order mark that some editors add.
pub fn read_text(path: &Path) -> Result<String> {
    read_up_to(path, LARGEST_FILE)
}

fn read_up_to(path: &Path, limit: u64) -> Result<String> {
    let read = || {
        let (file, mut text) = (fs::File::open(path)?, String::new());
        let fits = file.metadata()?.len() <= limit;
        let fits = fits && file.take(limit + 1).read_to_string(&mut text)? as u64 <= limit;
        ensure!(fits, "it is larger than the limit of {} MiB", limit >> 20);
        Ok(text.trim_start_matches('\u{feff}').to_owned())
    };
    read().with_context(|| format!("could not read {}", path.display()))
}

pub fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<T> {
    // A carriage return would otherwise survive inside a multi-line shell command.
    let text = read_up_to(path, LARGEST_TOML)?.replace("\r\n", "\n");
    toml::from_str(&text).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        let line = text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1;
        // As in "unknown field `a`, expected one of `b`, `c`".
        let mut names = error.message().split('`').skip(1).step_by(2);
        let wrong = names.next().filter(|_| error.message().starts_with("unknown "));
        let hint = wrong.map(|wrong| text::nearest(wrong, names)).unwrap_or_default();
        let quoted =
            String::from_iter(text.lines().nth(line - 1).unwrap_or_default().chars().take(200));
        anyhow!("{}:{line} has a mistake\n{quoted}\n{}{hint}", shown(path), error.message().trim())
    })
}

/// `file:line` for the first line outside a comment that has `word` as a key or in a string.
pub fn place(path: &Path, word: &str) -> String {
    place_below(path, 0, word)
}

/// The search starts at the file's `number`th `[[scenario]]`, or at its top for 0.
fn place_below(path: &Path, number: usize, word: &str) -> String {
    let text = read_text(path).unwrap_or_default();
    let lines = text.lines().map(str::trim_start).zip(1..);
    let is_header = |line: &str| line.replace(' ', "").starts_with("[[scenario]]");
    let mut headers = lines.clone().filter(|(line, _)| is_header(line)).map(|(_, at)| at);
    let start = number.checked_sub(1).and_then(|index| headers.nth(index)).unwrap_or(1);
    let has_word = |line: &str| {
        let mut keys =
            line.split('=').take(1).flat_map(|key| key.split([' ', '\t', '.', '[', ']']));
        let mut strings = line.split(['"', '\'']).skip(1).step_by(2);
        keys.any(|key| key == word) || strings.any(|string| string == word)
    };
    let found = lines.skip(start - 1).find(|(line, _)| !line.starts_with('#') && has_word(line));
    format!("{}:{}", shown(path), found.map_or(start, |(_, at)| at))
}

pub fn mistake(path: &Path, word: &str) -> String {
    mistake_in_scenario(path, 0, word)
}

/// `number` counts the file's scenarios from 1.
pub fn mistake_in_scenario(path: &Path, number: usize, word: &str) -> String {
    format!("{} has a mistake", place_below(path, number, word))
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

/// Removes what a killed run was writing under `dir`. Only for the holder of the project's lock.
pub fn remove_partial(dir: &Path) -> Result<()> {
    let entries = walkdir::WalkDir::new(dir).into_iter().flatten();
    let mut partial =
        entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PARTIAL));
    partial.try_for_each(|entry| remove(entry.path()))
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
    Ok(tempfile::Builder::new().prefix(PARTIAL).make_in(dir, |path| fs::File::create_new(path))?)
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
