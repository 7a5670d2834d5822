//! What only Unix can answer.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::{Pid, Resource, Signal, geteuid, getrlimit, kill_process};
use signal_hook::consts::{SIGINT, SIGTERM};

pub fn group_of(file: &fs::Metadata) -> u32 {
    std::os::unix::fs::MetadataExt::gid(file)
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

/// Keeps Ctrl-C away from a child that cleans up by itself when its input closes.
pub fn shield_from_interrupts(command: &mut Command) {
    std::os::unix::process::CommandExt::process_group(command, 0);
}

/// From now on Ctrl-C and `SIGTERM` only make the returned function true.
pub fn catch_interrupts() -> anyhow::Result<impl Fn() -> bool> {
    let flag = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, flag.clone())?;
    }
    Ok(move || flag.load(Ordering::Relaxed))
}

pub fn ask_to_end(child: &Child) {
    let _already_gone = kill_process(Pid::from_child(child), Signal::TERM);
}

/// Lets any user run the programs in `dir`, whatever the umask. A container's user is a stranger.
pub fn share_with_everyone(dir: &Path) -> anyhow::Result<()> {
    for entry in walkdir::WalkDir::new(dir) {
        fs::set_permissions(entry?.path(), fs::Permissions::from_mode(0o755))?;
    }
    Ok(())
}
