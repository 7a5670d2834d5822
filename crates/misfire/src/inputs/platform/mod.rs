//! A platform file: one stack of libraries, how to install it and what it must turn out to be.

mod emulation;
mod file;
mod release;

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use globset::Glob;
use misfire_catalog::Scenario;
use misfire_protocol::{Api, DRIVER_LIBRARY, Library};
use serde::{Deserialize, Serialize};

pub use self::emulation::{Emulation, thin};
pub use self::file::api_of_library;
pub use self::release::{Release, Series};
use crate::model::arch::Arch;
use crate::model::gpu::{self, Vendor};
use crate::util::files::{self, shown};

/// Each includes the ones before it.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    #[default]
    Default,
    Full,
    /// Outside the gate
    Extra,
}

/// Serialises to exactly the parts that can change a result.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Platform {
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    pub path: PathBuf,
    #[serde(skip)]
    pub description: String,
    #[serde(skip)]
    pub tier: Tier,
    /// Reported, but never a reason to fail.
    #[serde(skip)]
    pub advisory: bool,
    #[serde(skip)]
    pub extends: Option<String>,
    /// The platform whose baseline predicts what this one's has not measured.
    #[serde(skip)]
    pub like: Option<String>,
    /// Where it exists, if not everywhere.
    #[serde(skip)]
    pub arches: Option<Vec<Arch>>,
    /// How many CI jobs share its scenarios.
    #[serde(skip)]
    pub shards: Option<NonZeroU32>,
    #[serde(skip)]
    redistributable: Option<bool>,
    #[serde(skip)]
    pub emulation: Option<Emulation>,
    /// What is pinned, if its name is `PACKAGE=VERSION`.
    #[serde(skip)]
    pub release: Option<Release>,
    pub base: String,
    pub apis: Vec<Api>,
    /// Whose GPUs the stack can use.
    pub gpu: Option<Vendor>,
    /// Whether HIP runs on a simulation of AMD's kernel driver. It then never uses a GPU.
    pub simulated_driver: bool,
    hosts: Option<u8>,
    #[serde(skip)]
    large_memory: bool,
    pub packages: Packages,
    /// What the user's own programs need in order to be built.
    pub development: Packages,
    pub environment: BTreeMap<String, String>,
    /// Every library that the probes must find, with a glob for its version string.
    pub libraries: BTreeMap<String, String>,
    /// Other shared libraries that have to load.
    pub loads: Vec<String>,
    /// The MPI's file, where it is not the usual one.
    pub mpi_library: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Packages {
    pub apt: Vec<String>,
    pub dnf: Vec<String>,
    pub pypi: Vec<String>,
    pub conda: Vec<String>,
}

impl Packages {
    pub fn add(&mut self, more: &Packages) {
        let Packages { apt, dnf, pypi, conda } = self;
        for (own, more) in
            [(apt, &more.apt), (dnf, &more.dnf), (pypi, &more.pypi), (conda, &more.conda)]
        {
            for name in more {
                own.extend((!own.contains(name)).then(|| name.clone()));
            }
        }
    }

    fn names(&self) -> impl Iterator<Item = &String> {
        [&self.apt, &self.dnf, &self.pypi, &self.conda].into_iter().flatten()
    }

    /// Whether an installer would take it for a name, rather than for an option or two names.
    pub fn is_name(name: &str) -> bool {
        name.starts_with(|c: char| c.is_ascii_alphanumeric()) && !name.contains(char::is_control)
    }
}

impl Platform {
    /// Whether it runs the scenario. A platform with two hosts runs only those that need them.
    pub fn runs(&self, scenario: &Scenario) -> bool {
        self.apis.contains(&scenario.api)
            && scenario.host_fault.is_some() == self.has_two_hosts()
            && (self.large_memory || !scenario.needs_memory)
    }

    pub fn has_two_hosts(&self) -> bool {
        self.hosts == Some(2)
    }

    pub fn is_redistributable(&self) -> bool {
        self.redistributable != Some(false)
    }

    pub fn exists_on(&self, arch: Arch) -> bool {
        self.arches.as_ref().is_none_or(|arches| arches.contains(&arch))
    }

    pub fn ensure_exists_on(&self, arch: Arch) -> Result<()> {
        let place = || files::place(&self.path, "arches");
        ensure!(
            self.exists_on(arch),
            "{} does not exist on {arch}, as {} says",
            self.name,
            place()
        );
        Ok(())
    }

    /// Adds packages that have one name on every system.
    pub fn add_system_packages(&mut self, names: &[String]) {
        let list = names.to_vec();
        self.packages.add(&match self.packages.dnf.is_empty() {
            true => Packages { apt: list, ..Packages::default() },
            false => Packages { dnf: list, ..Packages::default() },
        });
    }

    /// The same stack, run with its GPU.
    pub fn with_gpu(mut self) -> Result<Self> {
        ensure!(!self.simulated_driver, "{} simulates its driver, so it uses no GPU", self.name);
        ensure!(
            self.gpu.is_some(),
            "{} has no `gpu`, so it cannot be run with one",
            shown(&self.path)
        );
        self.name = format!("{}{}", self.stack_name(), gpu::SUFFIX);
        self.like = self.like.map(|like| like + gpu::SUFFIX);
        // The driver's library comes with the card, whatever the image holds.
        self.libraries.entry("cuda-driver".to_owned()).and_modify(|version| *version = "*".into());
        Ok(self)
    }

    pub fn uses_gpu(&self) -> bool {
        self.name.ends_with(gpu::SUFFIX)
    }

    /// The name of the image, which is the same with and without a GPU.
    pub fn stack_name(&self) -> &str {
        self.name.trim_end_matches(gpu::SUFFIX)
    }

    /// The name of the file, which a release shares with the platform that it is of.
    pub fn file_name(&self) -> &str {
        self.path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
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
            let is_own_driver = self.simulated_driver && name == DRIVER_LIBRARY;
            if !self.libraries.contains_key(name) && !is_own_driver {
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
    use crate::inputs::project::Project;

    #[test]
    fn the_default_tier_is_the_seven_promised_platforms() {
        let platforms = Project::locate().platforms().unwrap();
        let default = platforms.iter().filter(|platform| platform.tier == Tier::Default);
        assert_eq!(
            Vec::from_iter(default.map(|platform| &platform.name)),
            ["cuda-12", "mpich-4", "nogpu", "opencl-pocl", "openmpi-5", "rocm-5", "rocm-5-sim"]
        );
    }

    #[test]
    fn only_exactly_the_declared_libraries_pass() {
        let libraries = [("mpi".into(), "MPICH 4.*".into())].into();
        let platform = Platform { libraries, ..Platform::default() };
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
