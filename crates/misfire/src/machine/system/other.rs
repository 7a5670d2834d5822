//! A system with no users, groups or signals in Unix's sense.

use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::{fs, io};

pub fn group_of(_: &fs::Metadata) -> u32 {
    0
}

pub fn is_root() -> bool {
    false
}

pub fn hard_limits() -> Vec<(&'static str, u64)> {
    Vec::new()
}

pub fn start_own_group(_: &mut Command) {}

pub fn on_interrupt(_: &Arc<AtomicBool>) -> io::Result<()> {
    Ok(())
}

pub fn ask_to_end(_: &Child) {}

pub fn is_executable(_: &fs::Metadata) -> bool {
    false
}

pub fn free_bytes(_: &Path) -> Option<u64> {
    None
}

pub fn share_with_everyone(_: &Path) -> anyhow::Result<()> {
    Ok(())
}

pub fn private_folder(parent: &Path) -> anyhow::Result<PathBuf> {
    Ok(parent.join("misfire-cache"))
}
