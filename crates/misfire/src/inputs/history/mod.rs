//! What each release of a library does. `docs/formats.md` describes the file.

mod file;
mod span;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use misfire_protocol::{Library, PackageSystem};
use rattler_conda_version::Version;
use serde::{Deserialize, Serialize};

pub use self::span::Span;
use crate::inputs::project::Project;
use crate::model::manifest::{FORMAT, RunManifest, ScenarioResult, UNSTABLE};
use crate::util::files;

const FOLDER: &str = "history";
/// Between the outcomes of a scenario that varied on one release.
const OR: &str = " | ";

#[derive(Clone, Debug, Default)]
pub struct History {
    pub package: String,
    pub arch: String,
    /// Oldest first.
    pub releases: Vec<Measured>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Measured {
    pub version: String,
    /// conda's build string.
    build: String,
    /// What the library called itself.
    library: String,
    /// Whether the whole catalog was meant to run, and not only the scenarios of some bugs.
    pub whole: bool,
    /// By scenario id.
    #[serde(skip)]
    outcomes: BTreeMap<String, String>,
}

/// Whether a library's name for itself is the package's: "Open MPI v5.0.7" is `openmpi`.
pub fn is_of(package: &str, library: &str) -> bool {
    library.replace(' ', "").to_lowercase().starts_with(package)
}

impl Measured {
    pub fn has(&self, id: &str) -> bool {
        self.outcomes.contains_key(id)
    }

    pub fn result(&self, id: &str) -> ScenarioResult {
        let result = |line: &String| match line.contains(OR) {
            false => ScenarioResult { outcome: line.clone(), ..ScenarioResult::default() },
            true => ScenarioResult {
                outcome: UNSTABLE.to_owned(),
                varies_among: line.split(OR).map(str::to_owned).collect(),
                ..ScenarioResult::default()
            },
        };
        self.outcomes.get(id).map_or_else(ScenarioResult::unmeasured, result)
    }
}

impl History {
    /// One for each package. The project's own come before the built-in ones.
    pub fn all(project: &Project) -> Result<Vec<Self>> {
        let mut found = BTreeMap::new();
        for layer in project.layers() {
            for path in files::list(&layer.manifests().join(FOLDER), "json")? {
                found.entry(path.file_stem().unwrap_or_default().to_owned()).or_insert(path);
            }
        }
        found.values().map(|path| Self::read(path)).collect()
    }

    pub fn of(project: &Project, package: &str) -> Result<Option<Self>> {
        Ok(Self::all(project)?.into_iter().find(|history| history.package == package))
    }

    pub fn save(&self, project: &Project) -> Result<()> {
        self.write(&project.manifests().join(FOLDER).join(format!("{}.json", self.package)))
    }

    pub fn release(&self, version: &str) -> Option<&Measured> {
        self.releases.iter().find(|release| release.version == version)
    }

    /// If `library` names a release of this package: the releases up to it and those from it on,
    /// each with the nearest first.
    pub fn around(&self, library: &str) -> Option<[Vec<&Measured>; 2]> {
        let number = &library[library.find(|c: char| c.is_ascii_digit())?..];
        let own: Version = number.split([',', ' ', '\n']).next()?.parse().ok()?;
        let version = |release: &Measured| release.version.parse::<Version>().ok();
        let earlier =
            self.releases.iter().rev().filter(|it| version(it).is_some_and(|it| it <= own));
        let later = self.releases.iter().filter(|it| version(it).is_some_and(|it| it >= own));
        is_of(&self.package, library).then(|| [earlier.collect(), later.collect()])
    }

    /// A release of which nothing has run.
    pub fn unmeasured(&self, version: &str) -> Option<Measured> {
        let model = self.releases.last()?;
        let library = model.library.replace(&model.version, version);
        Some(Measured { version: version.to_owned(), library, ..Measured::default() })
    }

    /// Adds what `runs`, all of one release, gave. What they disagree on has varied.
    pub fn add(&mut self, version: &str, runs: &[RunManifest], whole: bool) -> Result<()> {
        let first = runs.first().context("nothing ran")?;
        let earlier = self.releases.extract_if(.., |it| it.version == version).next();
        let mut release = earlier.unwrap_or_default();
        let installed = first.packages.get(&PackageSystem::Conda.key(&self.package));
        release.build = installed.and_then(|it| it.split(' ').nth(1)).unwrap_or_default().into();
        let library = first.libraries.get("mpi").map(|it| it.version.split(',').next());
        release.library = library.flatten().unwrap_or_default().to_owned();
        (release.version, release.whole) = (version.to_owned(), release.whole || whole);
        for id in first.results.keys() {
            let seen = runs.iter().filter_map(|run| Some(&*run.results.get(id)?.outcome));
            let line = Vec::from_iter(BTreeSet::from_iter(seen)).join(OR);
            release.outcomes.insert(id.clone(), line);
        }
        self.arch.clone_from(&first.arch);
        self.releases.push(release);
        self.releases.sort_by_cached_key(|release| release.version.parse::<Version>().ok());
        Ok(())
    }

    /// As much of a run manifest as the history keeps. It has a result for each of `ids`.
    pub fn as_run<'a>(
        &self,
        release: &Measured,
        ids: impl Iterator<Item = &'a String>,
    ) -> RunManifest {
        let library = Library { path: String::new(), version: release.library.clone() };
        RunManifest {
            format: FORMAT,
            platform: format!("{}={}", self.package, release.version),
            arch: self.arch.clone(),
            results: ids.map(|id| (id.clone(), release.result(id))).collect(),
            libraries: [("mpi".to_owned(), library)].into(),
            ..RunManifest::default()
        }
    }

    /// Each outcome in turn, with the releases that were run and gave it.
    pub fn timeline(&self, id: &str) -> Vec<(String, Vec<String>)> {
        let results = self.releases.iter().map(|release| (release.result(id), &release.version));
        let measured = Vec::from_iter(results.filter(|(result, _)| !result.is_unmeasured()));
        let stretch = |alike: &[(ScenarioResult, &String)]| {
            (alike[0].0.told(), alike.iter().map(|(_, version)| (*version).clone()).collect())
        };
        measured.chunk_by(|a, b| a.0 == b.0).map(stretch).collect()
    }
}
