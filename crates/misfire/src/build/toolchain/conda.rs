//! Fetches tools from conda-forge into the cache.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::pip::{Pip, Wheels};
use crate::machine::process::{Log, SLOW};
use crate::machine::{owner, progress, sources};
use crate::util::files;

const INSTALLER: &str = include_str!("../../../../../docker/install_conda.py");
const RATTLER: Wheels =
    Wheels { folder: "rattler", layout: "--target", names: &["py-rattler==0.30.0"] };

/// The folder with the programs of `packages`, of which each line has one.
pub fn programs(tool: &str, packages: &str, logs: &Path) -> Result<PathBuf> {
    let prefix = sources::cached(&format!("{tool}-{}", files::key([packages])), |prefix| {
        let (scratch, log) = (owner::scratch()?, Log::create(logs, tool)?);
        let list = scratch.path().join("packages.txt");
        fs::write(&list, packages)?;
        progress::step(&format!("fetching {tool} from conda-forge"), |bar| {
            Pip::Host.install(&RATTLER, scratch.path(), &log, bar)?;
            let mut install = Command::new("python3");
            install.args(["-c", INSTALLER]).arg(&list).arg(prefix);
            install.env("PYTHONPATH", scratch.path().join(RATTLER.folder));
            log.run(install.env("XDG_CACHE_HOME", scratch.path()), SLOW, bar)
        })
    })?;
    Ok(prefix.join("bin"))
}
