//! Reads a platform's file, on top of those that it extends.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use globset::Glob;
use misfire_protocol::Api;
use serde::Deserialize;

use super::{Emulation, Packages, Platform, Release, Tier};
use crate::inputs::project::Project;
use crate::model::arch::Arch;
use crate::model::gpu::{self, Vendor};
use crate::util::files::{self, mistake};
use crate::util::text;

const LIBRARIES: [(Api, &[&str]); 5] = [
    (Api::Mpi, &["mpi"]),
    (Api::Cuda, &["cuda-driver", "cuda-runtime", "nvrtc", "cublas", "nccl"]),
    (Api::Hip, &["hip-runtime", "hiprtc", "hipblas", "rccl"]),
    (Api::Opencl, &["opencl"]),
    (Api::Sycl, &["sycl", "onemkl"]),
];

pub fn api_of_library(name: &str) -> Option<Api> {
    LIBRARIES.iter().find(|(_, names)| names.contains(&name)).map(|(api, _)| *api)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    description: String,
    tier: Tier,
    extends: Option<String>,
    like: Option<String>,
    advisory: Option<bool>,
    base: Option<String>,
    apis: Option<Vec<Api>>,
    arches: Option<Vec<Arch>>,
    gpu: Option<Vendor>,
    simulated_driver: Option<bool>,
    hosts: Option<u8>,
    /// Not passed on by `extends`, since the next platform may run on a smaller machine.
    #[serde(default)]
    large_memory: bool,
    shards: Option<std::num::NonZeroU32>,
    redistributable: Option<bool>,
    #[serde(default)]
    loads: Vec<String>,
    mpi_library: Option<PathBuf>,
    #[serde(default)]
    packages: Packages,
    #[serde(default)]
    development: Packages,
    #[serde(default)]
    environment: BTreeMap<String, String>,
    #[serde(default)]
    libraries: BTreeMap<String, String>,
    emulation: Option<Emulation>,
}

impl Project {
    pub fn platforms(&self) -> Result<Vec<Platform>> {
        self.platform_names()?.iter().map(|name| self.platform(name)).collect()
    }

    pub fn platform(&self, name: &str) -> Result<Platform> {
        if let Some(stack) = name.strip_suffix(gpu::SUFFIX) {
            return self.platform(stack)?.with_gpu();
        }
        match Release::parts_of(name) {
            Some((series, version)) => self.series(series)?.at(version),
            None => Platform::load_below(self, name, &[]),
        }
    }
}

impl Platform {
    /// `waiting` are the platforms whose files led here.
    fn load_below(project: &Project, name: &str, waiting: &[&str]) -> Result<Self> {
        let path = project.find_platform_file(name)?;
        let file: File = files::read_toml(&path)?;
        let waiting = [waiting, &[name]].concat();
        let other = |key: &str, other: &Option<String>| {
            let load = |other: &str| {
                ensure!(!waiting.contains(&other), "it leads back to {other}");
                Self::load_below(project, other, &waiting)
            };
            other.as_deref().map(load).transpose().with_context(|| mistake(&path, key))
        };
        let (parent, like) = (other("extends", &file.extends)?, other("like", &file.like)?);
        let platform = parent.unwrap_or_default().overlaid(file, name, &path);
        let runs_the_same =
            |like: &Platform| (&like.apis, like.hosts) == (&platform.apis, platform.hosts);
        ensure!(
            like.as_ref().is_none_or(runs_the_same),
            "{}\nthat platform runs other scenarios: its `apis` or `hosts` differ",
            mistake(&path, "like")
        );
        platform.validate().map(|()| platform)
    }

    fn overlaid(mut self, file: File, name: &str, path: &Path) -> Self {
        self.packages.add(&file.packages);
        self.development.add(&file.development);
        self.loads.extend(file.loads);
        self.environment.extend(file.environment);
        self.libraries.extend(file.libraries);
        let simulated_driver = file.simulated_driver.unwrap_or(self.simulated_driver);
        Platform {
            name: name.to_owned(),
            path: path.to_owned(),
            description: file.description,
            tier: file.tier,
            extends: file.extends,
            like: file.like,
            advisory: file.advisory.unwrap_or(self.advisory),
            base: file.base.unwrap_or(self.base),
            apis: file.apis.unwrap_or(self.apis),
            arches: file.arches.or(self.arches),
            gpu: file.gpu.or(self.gpu).filter(|_| !simulated_driver),
            simulated_driver,
            hosts: file.hosts.or(self.hosts),
            large_memory: file.large_memory,
            mpi_library: file.mpi_library.or(self.mpi_library),
            shards: file.shards,
            redistributable: file.redistributable.or(self.redistributable),
            emulation: file.emulation.or(self.emulation),
            ..self
        }
    }

    fn validate(&self) -> Result<()> {
        let at = |word: &str| mistake(&self.path, word);
        ensure!(
            self.name.split(['-', '.']).all(text::is_lower_case_word),
            "{}\nits name becomes an image's, so it must be lower-case letters and digits joined by - or .",
            at("")
        );
        ensure!(!self.base.is_empty(), "{}\nit needs a `base`, or `extends`", at("base"));
        ensure!(!self.apis.is_empty(), "{}\n`apis` is empty, so it would test nothing", at("apis"));
        ensure!(matches!(self.hosts, None | Some(1 | 2)), "{}\n`hosts` is 1 or 2", at("hosts"));
        ensure!(
            !self.simulated_driver || self.apis.contains(&Api::Hip),
            "{}\nonly AMD's driver is simulated, so `apis` needs `hip`",
            at("simulated_driver")
        );
        let Packages { apt, dnf, .. } = &self.packages;
        ensure!(apt.is_empty() || dnf.is_empty(), "{}\na base has apt or dnf, not both", at("dnf"));
        for name in self.packages.names().chain(self.development.names()).chain([&self.base]) {
            ensure!(Packages::is_name(name), "{}\n{name:?} is no package or image", at(name));
        }
        for name in self.environment.keys() {
            ensure!(
                !name.is_empty() && !name.contains('='),
                "{}\n{name:?} is no variable",
                at(name)
            );
        }
        for (name, pattern) in &self.libraries {
            let hint = || text::nearest(name, LIBRARIES.iter().flat_map(|(_, names)| *names));
            ensure!(
                api_of_library(name).is_some(),
                "{}\nthere is no library `{name}`{}",
                at(name),
                hint()
            );
            Glob::new(pattern).with_context(|| at(pattern))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = "description = 'x'\ntier = 'full'\nbase = 'debian:trixie'\napis = ['mpi']\n\
                        [packages]\napt = ['mpich']\n[libraries]\nmpi = 'MPICH 4.*'\n";
    const CHILD: &str =
        "description = 'y'\ntier = 'extra'\nextends = 'parent'\npackages.apt = ['gdb']\n";

    fn read(name: &str, text: &str) -> Result<Platform> {
        let dir = tempfile::tempdir().unwrap();
        let project = Project::at(dir.path());
        files::write_whole(&project.platform_file("parent"), FILE).unwrap();
        files::write_whole(&project.platform_file(name), text).unwrap();
        project.platform(name)
    }

    #[test]
    fn a_file_saved_on_windows_reads_the_same() {
        let windows = format!("\u{feff}{}", FILE.replace('\n', "\r\n"));
        assert_eq!(read("a", &windows).unwrap().packages.apt, ["mpich"]);
    }

    #[test]
    fn a_platform_adds_to_the_one_that_it_extends() {
        let child = read("a", CHILD).unwrap();
        assert_eq!(child.packages.apt, ["mpich", "gdb"]);
        assert_eq!(
            (child.tier, &*child.base, child.libraries.len()),
            (Tier::Extra, "debian:trixie", 1)
        );
    }

    #[test]
    fn a_mistake_is_named_with_its_line_and_the_nearest_word() {
        for (name, text, place, expected) in [
            ("a", FILE.replace("apt =", "atp ="), "a.toml:6", "did you mean `apt`?"),
            ("a", FILE.replace("['mpi']", "['mpl']"), "a.toml:4", "did you mean `mpi`?"),
            ("a", FILE.replace("'mpich'", "'--force'"), "a.toml:6", "no package"),
            ("a", FILE.replace("['mpi']", "[]"), "a.toml:4", "`apis` is empty"),
            ("a", FILE.replace("mpi =", "nvrct ="), "a.toml:8", "did you mean `nvrtc`?"),
            ("a", CHILD.replace("parent", "parnet"), "a.toml:3", "did you mean `parent`?"),
            ("a", CHILD.replace("parent", "a"), "a.toml:3", "leads back"),
            ("a", format!("{CHILD}like = 'parent'\nhosts = 2"), "a.toml:5", "other scenarios"),
            ("a", format!("{CHILD}simulated_driver = true"), "a.toml:5", "needs `hip`"),
            ("My MPI", FILE.to_owned(), "My MPI.toml", "lower-case"),
        ] {
            let message = format!("{:#}", read(name, &text).unwrap_err());
            assert!(message.contains(place) && message.contains(expected), "{message}");
        }
    }
}
