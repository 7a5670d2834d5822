//! What only Unix can answer.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use rustix::process::{Resource, geteuid, getrlimit};

pub fn group_of(file: &fs::Metadata) -> u32 {
    std::os::unix::fs::MetadataExt::gid(file)
}

pub fn is_root() -> bool {
    geteuid().is_root()
}

/// This process's finite hard limits, by the names that container engines give them.
pub fn hard_limits() -> Vec<(&'static str, u64)> {
    let limits = [("nofile", Resource::Nofile), ("nproc", Resource::Nproc)];
    limits
        .into_iter()
        .filter_map(|(name, resource)| Some((name, getrlimit(resource).maximum?)))
        .collect()
}

/// Keeps Ctrl-C away from a child that cleans up by itself when its input closes.
pub fn shield_from_interrupts(command: &mut Command) {
    std::os::unix::process::CommandExt::process_group(command, 0);
}

/// Lets any user run the programs in `dir`, whatever the umask. A container's user is a stranger.
pub fn share_with_everyone(dir: &Path) -> anyhow::Result<()> {
    for entry in walkdir::WalkDir::new(dir) {
        fs::set_permissions(entry?.path(), fs::Permissions::from_mode(0o755))?;
    }
    Ok(())
}
