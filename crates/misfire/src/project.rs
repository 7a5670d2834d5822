//! Where things are kept.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::arch::Arch;
use crate::platform::Platform;
use crate::{files, gpu};

pub const PROJECT_VARIABLE: &str = "MISFIRE_PROJECT";
pub const BUNDLED_KIT: &str = "lib/misfire";

/// The sources that this program was built from, and from which it builds its probes.
pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the crate is two levels deep")
}

/// The folder that holds `bin/` and `lib/`, if this program came from `cargo xtask dist`.
pub fn unpacked() -> Option<PathBuf> {
    let root = env::current_exe().ok()?.parent()?.parent()?.to_owned();
    root.join(BUNDLED_KIT).is_dir().then_some(root)
}

/// Holds fetched tools, and is shared between checkouts.
pub fn cache() -> Result<PathBuf> {
    let chosen = env::var_os("MISFIRE_CACHE").map(PathBuf::from);
    let dir = chosen.or_else(|| Some(dirs::cache_dir()?.join("misfire")));
    Ok(std::path::absolute(dir.context("there is no cache folder; set MISFIRE_CACHE")?)?)
}

/// A folder with platform files, snapshots and results. Unless one is named it is the checkout,
/// or for a prebuilt program the current folder.
#[derive(Clone, Debug)]
pub struct Project {
    pub root: PathBuf,
}

impl Project {
    pub fn locate() -> Self {
        let chosen = env::var_os(PROJECT_VARIABLE).or_else(|| unpacked().map(|_| ".".into()));
        let chosen = chosen.and_then(|dir| std::path::absolute(dir).ok());
        Project { root: chosen.unwrap_or_else(|| checkout().to_owned()) }
    }

    pub fn manifests(&self) -> PathBuf {
        self.root.join("manifests")
    }

    pub fn snapshots(&self, platform: &str, arch: Arch) -> PathBuf {
        self.root.join("tests/snapshots").join(arch.name).join(platform)
    }

    pub fn results(&self, arch: Arch) -> PathBuf {
        self.root.join("target/misfire").join(arch.name)
    }

    pub fn run_manifest(&self, platform: &str, arch: Arch) -> PathBuf {
        self.results(arch).join(format!("{platform}.json"))
    }

    pub fn logs(&self, arch: Arch) -> PathBuf {
        self.results(arch).join("logs")
    }

    pub fn platforms(&self) -> Result<Vec<Platform>> {
        self.platform_names()?
            .iter()
            .map(|name| Platform::read(&self.platform_file(name)))
            .collect()
    }

    pub fn platform(&self, name: &str) -> Result<Platform> {
        if let Some(stack) = name.strip_suffix(gpu::SUFFIX) {
            return self.platform(stack)?.with_gpu();
        }
        let names = self.platform_names()?;
        ensure!(
            names.iter().any(|known| known == name),
            "there is no platform called `{name}`\nthe platforms are: {}",
            names.join(", ")
        );
        Platform::read(&self.platform_file(name))
    }

    pub fn platform_file(&self, name: &str) -> PathBuf {
        self.manifests().join(format!("platforms/{name}.toml"))
    }

    pub fn platform_names(&self) -> Result<Vec<String>> {
        let paths = files::list(&self.manifests().join("platforms"), "toml")?;
        Ok(paths.iter().filter_map(|path| Some(path.file_stem()?.display().to_string())).collect())
    }
}

/// A path as the user would type it from where they are.
pub fn shown(path: &Path) -> String {
    let here = env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path).display().to_string()
}
