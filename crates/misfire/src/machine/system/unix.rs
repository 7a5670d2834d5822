//! What only Unix can answer.

use std::fs;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::{Context, ensure};
use rustix::process::{
    Pid, Resource, Signal, geteuid, getrlimit, kill_process, kill_process_group,
};
use signal_hook::consts::{SIGINT, SIGTERM};

pub fn group_of(file: &fs::Metadata) -> u32 {
    file.gid()
}

pub fn is_root() -> bool {
    geteuid().is_root()
}

/// This process's finite hard limits, by the names that container engines give them.
pub fn hard_limits() -> Vec<(&'static str, u64)> {
    // Podman lowers its own limit on processes to this, and may then be unable to raise it.
    let pid_max = fs::read_to_string("/proc/sys/kernel/pid_max").ok();
    let pid_max = pid_max.and_then(|text| text.trim().parse().ok());
    let processes = getrlimit(Resource::Nproc).maximum.into_iter().chain(pid_max).min();
    [("nofile", getrlimit(Resource::Nofile).maximum), ("nproc", processes)]
        .into_iter()
        .filter_map(|(name, limit)| Some((name, limit?)))
        .collect()
}

/// Keeps Ctrl-C away from a child, so that misfire decides how it and its children end.
pub fn start_own_group(command: &mut Command) {
    std::os::unix::process::CommandExt::process_group(command, 0);
}

/// The first Ctrl-C or `SIGTERM` only raises `flag`. The second ends the process.
pub fn on_interrupt(flag: &Arc<AtomicBool>) -> std::io::Result<()> {
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, flag.clone())?;
        signal_hook::flag::register(signal, flag.clone())?;
    }
    Ok(())
}

/// With its children, if it has a group of its own.
pub fn ask_to_end(child: &Child) {
    let pid = Pid::from_child(child);
    let _already_gone =
        kill_process_group(pid, Signal::TERM).or_else(|_| kill_process(pid, Signal::TERM));
}

pub fn is_executable(file: &fs::Metadata) -> bool {
    file.permissions().mode() & 0o111 != 0
}

pub fn free_bytes(dir: &Path) -> Option<u64> {
    let disk = dir.ancestors().find_map(|dir| rustix::fs::statvfs(dir).ok())?;
    Some(disk.f_bavail * disk.f_frsize)
}

/// Lets any user run the programs in `dir`, whatever the umask. A container's user is a stranger.
pub fn share_with_everyone(dir: &Path) -> anyhow::Result<()> {
    for entry in walkdir::WalkDir::new(dir) {
        fs::set_permissions(entry?.path(), fs::Permissions::from_mode(0o755))?;
    }
    Ok(())
}

/// This user's folder in `parent`, which others share. Programs are run from it, so nobody else may
/// have made it or be able to write in it.
pub fn private_folder(parent: &Path) -> anyhow::Result<PathBuf> {
    let user = geteuid().as_raw();
    let dir = parent.join(format!("misfire-cache-{user}"));
    let made = fs::DirBuilder::new().mode(0o700).create(&dir);
    let found = dir.symlink_metadata().map_err(|error| made.err().unwrap_or(error));
    let found = found.with_context(|| format!("could not make {}", dir.display()))?;
    let is_private = found.is_dir() && found.uid() == user && found.mode() & 0o022 == 0;
    ensure!(is_private, "{} is not yours alone", dir.display());
    Ok(dir)
}
