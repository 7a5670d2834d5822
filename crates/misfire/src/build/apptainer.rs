//! What Apptainer does in another way than Docker and Podman. Its images are files.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use crate::build::engine::REPOSITORY;
use crate::machine::cache;
use crate::util::files;

pub const PROGRAM: &str = "apptainer";
const FOLDER: &str = "misfire-images";
const EXTENSION: &str = "sif";
/// The user's settings that say where Apptainer works, and bring nothing into a container.
const HARMLESS: [&str; 6] =
    ["CACHEDIR", "TMPDIR", "CONFIGDIR", "CONFIG_FILE", "AUTH_FILE", "DOCKER_"];

pub fn is_image_file(reference: &str) -> bool {
    Path::new(reference).extension().is_some_and(|found| found == EXTENSION)
}

/// Where one of misfire's images is kept. Any other reference stands as it is.
pub fn file(image: &str) -> Result<PathBuf> {
    let Some(name) = image.strip_prefix(REPOSITORY) else { return Ok(image.into()) };
    Ok(cache::folder()?.join(FOLDER).join(format!("{}.{EXTENSION}", name.replace(':', "@"))))
}

pub fn images() -> Result<Vec<String>> {
    let all = files::list(&cache::folder()?.join(FOLDER), EXTENSION)?;
    let stems = all.iter().filter_map(|file| file.file_stem()?.to_str());
    Ok(stems.map(|stem| format!("{REPOSITORY}{}", stem.replace('@', ":"))).collect())
}

pub fn digest(image: &str) -> Result<String> {
    let mut hasher = Sha256::new();
    let hashed = File::open(file(image)?).and_then(|mut file| io::copy(&mut file, &mut hasher));
    hashed.with_context(|| format!("could not read {image}"))?;
    Ok(format!("sha256:{:x}", hasher.finalize()))
}

/// Sites set these in their modules, to bind the host's MPI or to pass its variables in.
pub fn forget_settings(command: &mut Command) {
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        let rest = ["APPTAINER", "SINGULARITY"].iter().find_map(|start| text.strip_prefix(start));
        let is_harmless =
            |rest: &str| HARMLESS.iter().any(|it| rest.starts_with(&format!("_{it}")));
        if rest.is_some_and(|rest| !is_harmless(rest)) {
            command.env_remove(&name);
        }
    }
}

/// `exec`, in a container with nothing of the host's but its network, ready for more options.
pub fn contained() -> Command {
    let mut command = Command::new(PROGRAM);
    forget_settings(&mut command);
    command.args(["--quiet", "exec", "--containall", "--no-eval", "--home=/tmp", "--pwd=/tmp"]);
    command.args(["--no-privs", "--no-mount=home,cwd,hostfs,bind-paths"]);
    // Without FUSE an ordinary user cannot mount an image, but can unpack it.
    let has_fuse = File::options().write(true).open("/dev/fuse").is_ok();
    command.args((!has_fuse).then_some("--unsquash"));
    command
}
