//! A folder with platform files, snapshots and results.

use std::collections::BTreeSet;
use std::env;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::machine::cache;
use crate::machine::sources::{self, checkout};
use crate::model::arch::Arch;
use crate::util::files::{self, shown};
use crate::util::text;

pub const PROJECT_VARIABLE: &str = "MISFIRE_PROJECT";
pub const CONFIG: &str = "misfire.toml";
pub const PLATFORMS: &str = "manifests/platforms";
pub const SCRIPTS: &str = "manifests/scenarios";
pub const SNAPSHOTS: &str = "tests/snapshots";

#[derive(Clone, Debug)]
pub struct Project {
    pub root: PathBuf,
    /// Supplies the platforms, baselines and lists that this one lacks.
    pub builtin: Option<Box<Project>>,
}

fn named() -> Option<PathBuf> {
    std::path::absolute(env::var_os(PROJECT_VARIABLE)?).ok()
}

fn is_marked(dir: &Path) -> bool {
    [CONFIG, PLATFORMS, SCRIPTS].iter().any(|mark| dir.join(mark).exists())
}

impl Project {
    pub fn at(root: impl Into<PathBuf>) -> Self {
        Project { root: root.into(), builtin: None }
    }

    /// The checkout, unless the environment names another folder.
    pub fn locate() -> Self {
        Self::at(named().unwrap_or_else(|| checkout().to_owned()))
    }

    /// The nearest project above the current folder, or else that folder, over the built-in one.
    pub fn of_user() -> Result<Self> {
        let here = env::current_dir()?;
        let nearest = || here.ancestors().find(|dir| is_marked(dir)).unwrap_or(&here).to_owned();
        let (root, builtin) = (named().unwrap_or_else(nearest), sources::builtin()?);
        Ok(Project { builtin: (root != builtin).then(|| Self::at(builtin).into()), root })
    }

    /// This project, and then the built-in one.
    pub fn layers(&self) -> impl Iterator<Item = &Project> {
        [self].into_iter().chain(self.builtin.as_deref())
    }

    pub fn manifests(&self) -> PathBuf {
        self.root.join("manifests")
    }

    pub fn snapshots(&self, platform: &str, arch: Arch) -> PathBuf {
        self.root.join(SNAPSHOTS).join(&arch.name).join(platform)
    }

    pub fn all_results(&self) -> PathBuf {
        self.root.join("target/misfire")
    }

    pub fn results(&self, arch: Arch) -> PathBuf {
        self.all_results().join(&arch.name)
    }

    pub fn run_manifest(&self, platform: &str, arch: Arch) -> PathBuf {
        self.results(arch).join(format!("{platform}.json"))
    }

    /// In the cache, where the current folder is read-only, or no project and not to be littered.
    pub fn logs(&self, arch: Arch) -> PathBuf {
        let is_project =
            self.builtin.is_none() || is_marked(&self.root) || self.all_results().exists();
        let own = self.results(arch).join("logs");
        let elsewhere =
            cache::folder().ok().filter(|_| !is_project || !files::is_writable_folder(&own));
        elsewhere.map_or(own, |cache| cache.join("misfire-logs").join(&arch.name))
    }

    /// Held while results or snapshots are being written.
    pub fn lock(&self) -> Result<File> {
        let dir = self.all_results();
        let file = fs::create_dir_all(&dir).and_then(|()| File::create(dir.join("lock")));
        let file = file.with_context(|| format!("cannot write in {}", shown(&dir)))?;
        match file.try_lock() {
            Ok(()) => Ok(file),
            Err(TryLockError::WouldBlock) => {
                bail!("another run is using {}\nwait for it, or use a second checkout", shown(&dir))
            }
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    /// Fails with the nearest name, if no layer has the platform.
    pub fn find_platform_file(&self, name: &str) -> Result<PathBuf> {
        let names = self.platform_names()?;
        let mut files = self.layers().map(|layer| layer.platform_file(name));
        files.find(|file| names.contains(name) && file.exists()).with_context(|| {
            let (hint, all) =
                (text::nearest(name, &names), Vec::from_iter(names.clone()).join(", "));
            format!("there is no platform called `{name}`{hint}\nthe platforms are: {all}")
        })
    }

    pub fn platform_file(&self, name: &str) -> PathBuf {
        self.root.join(PLATFORMS).join(format!("{name}.toml"))
    }

    pub fn platform_names(&self) -> Result<BTreeSet<String>> {
        let mut names = BTreeSet::new();
        for layer in self.layers() {
            let paths = files::list(&layer.root.join(PLATFORMS), "toml")?;
            names.extend(
                paths.iter().filter_map(|path| Some(path.file_stem()?.display().to_string())),
            );
        }
        Ok(names)
    }
}
