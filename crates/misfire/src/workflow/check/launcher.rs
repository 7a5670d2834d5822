//! Gets the checker into every rank, on whichever host it starts.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, io};

use anyhow::{Result, ensure};
use misfire_protocol::check::FOLDER_VARIABLE;
use wait_timeout::ChildExt;

const VERSION_DEADLINE: Duration = Duration::from_secs(10);

/// The loader splits its list at spaces and colons, and knows no quoting.
pub fn preload(checker: &Path, dir: &Path) -> Result<OsString> {
    let is_plain = |path: &Path| !path.to_string_lossy().contains([' ', ':']);
    let mut list = checker.to_owned();
    if !is_plain(checker) {
        list = dir.join("checker.so");
        ensure!(
            is_plain(dir),
            "LD_PRELOAD cannot name {}\ngive --scratch a path with no space or colon",
            list.display()
        );
        fs::copy(checker, &list)?;
    }
    // Last, because a sanitizer's runtime insists on being first.
    let earlier = env::var_os("LD_PRELOAD").filter(|earlier| !earlier.is_empty());
    Ok(Vec::from_iter(earlier.into_iter().chain([list.into_os_string()])).join(":".as_ref()))
}

/// Hydra and `srun` pass on the whole environment, and Open MPI only what it is told to.
pub fn arguments(command: &[OsString]) -> Vec<OsString> {
    // Open MPI refuses `-x` beside its own list of variables.
    let is_list = |word: &OsString| word.to_string_lossy().ends_with("mca_base_env_list");
    let has_list = command.iter().any(is_list) || env::vars_os().any(|(name, _)| is_list(&name));
    match !has_list && is_open_mpi(command[0].as_ref()) {
        true => with_exports(&command[1..]),
        false => command[1..].to_vec(),
    }
}

/// For each of the programs that a `:` separates.
fn with_exports(arguments: &[OsString]) -> Vec<OsString> {
    let exports = ["-x", "LD_PRELOAD", "-x", FOLDER_VARIABLE].map(OsString::from);
    arguments.split_inclusive(|word| word == ":").flat_map(|app| [&exports, app].concat()).collect()
}

fn is_open_mpi(launcher: &Path) -> bool {
    let name = launcher.file_name().unwrap_or_default().to_string_lossy();
    let version = || {
        let mut asked = Command::new(launcher);
        asked.arg("--version").stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = asked.spawn().ok()?;
        let status = child.wait_timeout(VERSION_DEADLINE);
        child.kill().and_then(|()| child.wait()).ok()?;
        status.ok()??;
        io::read_to_string(child.stdout.take()?).ok()
    };
    // Only a real launcher is asked: a script of that name might run the job.
    let is_binary = || {
        which::which(launcher)
            .is_ok_and(|path| fs::read(path).is_ok_and(|bytes| bytes.starts_with(b"\x7fELF")))
    };
    ["mpirun", "mpiexec", "orterun"].iter().any(|known| name.starts_with(known))
        && is_binary()
        && version().is_some_and(|text| text.contains("Open MPI") || text.contains("OpenRTE"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_program_of_a_launch_gets_the_variables() {
        let words = |line: &str| Vec::from_iter(line.split(' ').map(OsString::from));
        let exports = "-x LD_PRELOAD -x MISFIRE_CHECK";
        assert_eq!(
            with_exports(&words("-n 1 ./a : -n 2 ./b")),
            words(&format!("{exports} -n 1 ./a : {exports} -n 2 ./b"))
        );
    }
}
