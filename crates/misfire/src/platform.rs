//! A platform file: one stack of libraries, how to install it and what it must turn out to be.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use globset::Glob;
use misfire_protocol::{Api, Library};
use serde::{Deserialize, Serialize};

use crate::files;
use crate::gpu::{self, Vendor};
use crate::project::shown;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    Default,
    Full,
}

/// Serialises to exactly the parts that can change a result.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Platform {
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    pub path: PathBuf,
    #[serde(skip_serializing)]
    pub description: String,
    #[serde(skip_serializing)]
    pub tier: Tier,
    /// Reported, but never a reason to fail.
    #[serde(default, skip_serializing)]
    pub advisory: bool,
    pub base: String,
    pub apis: Vec<Api>,
    /// Whose GPUs the stack can use.
    pub gpu: Option<Vendor>,
    #[serde(default)]
    pub packages: Packages,
    #[serde(default)]
    pub environment: BTreeMap<String, String>,
    /// Every library that the probes must find, with a glob for its version string.
    #[serde(default)]
    pub libraries: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Packages {
    pub apt: Vec<String>,
    pub dnf: Vec<String>,
    pub pypi: Vec<String>,
    pub conda: Vec<String>,
}

impl Platform {
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let platform = Platform { name, path: path.to_owned(), ..files::read_toml(path)? };
        platform.validate().with_context(|| format!("{} has a mistake", shown(path)))?;
        Ok(platform)
    }

    /// The same stack, run with its GPU.
    pub fn with_gpu(mut self) -> Result<Self> {
        ensure!(
            self.gpu.is_some(),
            "{} has no `gpu`, so it cannot be run with one",
            shown(&self.path)
        );
        self.name = format!("{}{}", self.stack_name(), gpu::SUFFIX);
        // The driver's library comes with the card, whatever the image holds.
        self.libraries.entry("cuda-driver".to_owned()).and_modify(|version| *version = "*".into());
        Ok(self)
    }

    pub fn uses_gpu(&self) -> bool {
        self.name.ends_with(gpu::SUFFIX)
    }

    /// The name of the file and of the image, which are the same with and without a GPU.
    pub fn stack_name(&self) -> &str {
        self.name.trim_end_matches(gpu::SUFFIX)
    }

    fn validate(&self) -> Result<()> {
        let is_word = |word: &str| {
            !word.is_empty() && word.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit())
        };
        ensure!(
            self.name.split(['-', '.']).all(is_word),
            "its name becomes an image's, so it must be lower-case letters and digits joined by - or ."
        );
        ensure!(!self.apis.is_empty(), "`apis` is empty, so it would test nothing");
        let Packages { apt, dnf, pypi, conda } = &self.packages;
        ensure!(apt.is_empty() || dnf.is_empty(), "a base has either apt or dnf, not both");
        for name in apt.iter().chain(dnf).chain(pypi).chain(conda).chain([&self.base]) {
            let starts_well = name.starts_with(|c: char| c.is_ascii_alphanumeric());
            ensure!(
                starts_well && !name.contains(char::is_control),
                "{name:?} is no package or image"
            );
        }
        for pattern in self.libraries.values() {
            Glob::new(pattern)?;
        }
        Ok(())
    }

    /// The file and line of the package list, for messages.
    pub fn packages_location(&self) -> String {
        let text = files::read_text(&self.path).unwrap_or_default();
        let line =
            text.lines().position(|line| line.trim_start_matches('[').starts_with("packages"));
        format!("{}:{}", shown(&self.path), line.unwrap_or_default() + 1)
    }

    /// Results from some other library than the declared one would be worse than none.
    pub fn check_libraries(&self, loaded: &BTreeMap<String, Library>) -> Result<()> {
        let mut problems = Vec::new();
        for (name, pattern) in &self.libraries {
            match loaded.get(name) {
                None => problems.push(format!("{name} should be `{pattern}`, but was not found")),
                Some(Library { version, path })
                    if !Glob::new(pattern)?.compile_matcher().is_match(version) =>
                {
                    problems
                        .push(format!("{name} should be `{pattern}`, but {path} is `{version}`"));
                }
                Some(_) => {}
            }
        }
        for (name, Library { version, path }) in loaded {
            if !self.libraries.contains_key(name) {
                problems.push(format!("{name} is not declared, but {path} is `{version}`"));
            }
        }
        if problems.is_empty() {
            return Ok(());
        }
        bail!(
            "the libraries are not the ones that {} declares\n{}",
            shown(&self.path),
            problems.join("\n")
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::Project;

    const FILE: &str = "description = 'x'\ntier = 'full'\nbase = 'debian:trixie'\napis = ['mpi']\n\
                        [packages]\napt = ['mpich']\n[libraries]\nmpi = 'MPICH 4.*'\n";

    fn read(name: &str, text: &str) -> Result<Platform> {
        let dir = tempfile::tempdir().unwrap();
        std::fs::write(dir.path().join(name), text).unwrap();
        Platform::read(&dir.path().join(name))
    }

    #[test]
    fn the_default_tier_is_the_six_promised_platforms() {
        let platforms = Project::locate().platforms().unwrap();
        let default = platforms.iter().filter(|platform| platform.tier == Tier::Default);
        assert_eq!(
            Vec::from_iter(default.map(|platform| &platform.name)),
            ["cuda-12", "mpich-4", "nogpu", "opencl-pocl", "openmpi-5", "rocm-5"]
        );
    }

    #[test]
    fn a_file_saved_on_windows_reads_the_same() {
        let windows = format!("\u{feff}{}", FILE.replace('\n', "\r\n"));
        assert_eq!(read("a.toml", &windows).unwrap().packages.apt, ["mpich"]);
    }

    #[test]
    fn mistakes_are_named() {
        for (name, text, expected) in [
            ("a.toml", FILE.replace("apt =", "atp ="), "line 6"),
            ("a.toml", FILE.replace("'mpich'", "'--force'"), "no package"),
            ("a.toml", FILE.replace("['mpi']", "[]"), "`apis` is empty"),
            ("My MPI.toml", FILE.to_owned(), "lower-case"),
        ] {
            let message = format!("{:#}", read(name, &text).unwrap_err());
            assert!(message.contains(name) && message.contains(expected), "{message}");
        }
    }

    #[test]
    fn only_exactly_the_declared_libraries_pass() {
        let platform = read("a.toml", FILE).unwrap();
        let check = |loaded: &[(&str, &str)]| {
            let library = |version: &str| Library { path: "/lib".into(), version: version.into() };
            platform
                .check_libraries(&loaded.iter().map(|(n, v)| (n.to_string(), library(v))).collect())
        };
        assert!(check(&[("mpi", "MPICH 4.2")]).is_ok());
        assert!(check(&[("mpi", "MVAPICH 4.1")]).is_err());
        assert!(check(&[]).is_err());
        assert!(check(&[("mpi", "MPICH 4.2"), ("hip-runtime", "5.7")]).is_err());
    }
}
