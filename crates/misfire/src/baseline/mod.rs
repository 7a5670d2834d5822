//! A platform's accepted results: its snapshots, and the library versions they were recorded with.

mod folder;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use misfire_protocol::{Library, Outcome};

use self::folder::{Folder, Place};
use crate::arch::Arch;
use crate::manifest::{FORMAT, RunManifest, ScenarioResult};
use crate::platform::Platform;
use crate::project::Project;
use crate::{emulation, unstable};

/// Stands in a snapshot for any of the outcomes that the unstable list allows.
pub(crate) const UNSTABLE: &str = "unstable";
const LONGEST_CHAIN: usize = 16;

/// By scenario id.
type Outcomes = BTreeMap<String, String>;

#[derive(Clone, Debug, Default)]
pub struct Baseline {
    pub outcomes: Outcomes,
    pub versions: BTreeMap<String, String>,
    /// From the baseline that this one is like.
    inherited: Outcomes,
    /// What its own snapshots hold.
    stored: Outcomes,
    /// Whether it is a built-in one, standing in for one that the project has yet to record.
    is_borrowed: bool,
    unstable: BTreeMap<String, Vec<String>>,
}

/// The baselines that this platform's may store its differences from, the nearest first.
fn parents(platform: &Platform, arch: Arch) -> impl Iterator<Item = Place> {
    let names = || platform.like.iter().chain([&platform.name]);
    let all = [arch]
        .into_iter()
        .chain(arch.like())
        .flat_map(move |arch| names().map(move |name| (name.clone(), arch)));
    all.filter(move |(name, other)| (name, *other) != (&platform.name, arch))
}

impl Baseline {
    /// What has been recorded in `project`, which may be nothing.
    pub fn load(project: &Project, platform: &str, arch: Arch) -> Result<Self> {
        Self::snapshots_only(project, platform, arch)?.tolerating(project, &[platform], arch)
    }

    /// What has been recorded in `project`, or else in the built-in one.
    pub fn recorded(project: &Project, platform: &str, arch: Arch) -> Result<Self> {
        let layer = project.layers().find(|layer| Self::is_recorded(layer, platform, arch));
        Self::load(layer.unwrap_or(project), platform, arch)
    }

    /// What a run is judged by: the platform's own baseline, or until it has one, the nearest.
    pub fn expected(project: &Project, platform: &Platform, arch: Arch) -> Result<Self> {
        let mut baseline = Baseline::default();
        let places = || [(platform.name.clone(), arch)].into_iter().chain(parents(platform, arch));
        // A file of the project's own makes a built-in platform another one.
        let is_own_file = project.platform_file(platform.stack_name()).exists();
        let mut candidates =
            project.layers().flat_map(|layer| places().map(move |place| (layer, place)));
        let found = candidates.find(|(layer, place)| {
            let is_replaced = layer.root != project.root && is_own_file && place.0 == platform.name;
            !is_replaced && Folder::of(layer, place).is_recorded()
        });
        if let Some((layer, (name, found_arch))) = found {
            baseline = Self::snapshots_only(layer, &name, found_arch)?;
            baseline.is_borrowed = layer.root != project.root;
            if baseline.is_borrowed || (&name, found_arch) != (&platform.name, arch) {
                (baseline.inherited, baseline.stored) =
                    (baseline.outcomes.clone(), Outcomes::new());
            }
        }
        let names =
            Vec::from_iter(platform.like.iter().chain([&platform.name]).map(String::as_str));
        baseline.tolerating(project, &names, arch)
    }

    fn tolerating(mut self, project: &Project, platforms: &[&str], arch: Arch) -> Result<Self> {
        for entry in unstable::load(project)? {
            let is_here = entry.arches.is_none_or(|arches| arches.contains(&arch));
            if is_here && entry.platforms.iter().any(|name| platforms.contains(&name.as_str())) {
                self.unstable.entry(entry.id).or_default().extend(entry.outcomes);
            }
        }
        Ok(self)
    }

    /// Without the unstable list, which has to agree with this version's catalog.
    pub fn snapshots_only(project: &Project, platform: &str, arch: Arch) -> Result<Self> {
        let own = Folder::of(project, &(platform.to_owned(), arch));
        let (mut inherited, mut next) = (Outcomes::new(), own.like()?);
        for depth in 0.. {
            let Some(place) = next else { break };
            let parent = Folder::of(project, &place);
            ensure!(depth < LONGEST_CHAIN, "{own} is like a baseline that leads back to itself");
            ensure!(
                parent.is_recorded(),
                "{own} stores its differences from {parent}, which is gone"
            );
            for (id, outcome) in parent.outcomes()? {
                inherited.entry(id).or_insert(outcome);
            }
            next = parent.like()?;
        }
        let stored = own.outcomes()?;
        let outcomes = inherited.clone().into_iter().chain(stored.clone()).collect();
        Ok(Baseline {
            outcomes,
            versions: own.versions()?,
            inherited,
            stored,
            ..Baseline::default()
        })
    }

    /// As much of a run manifest as a baseline keeps.
    pub fn as_run(&self, platform: &str, arch: Arch) -> RunManifest {
        let result = |(id, outcome): (&String, &String)| {
            let (outcome, varies_among) = (outcome.clone(), self.varies_among(id, outcome));
            (id.clone(), ScenarioResult { outcome, varies_among, ..ScenarioResult::default() })
        };
        let library = |(name, version): (&String, &String)| {
            (name.clone(), Library { path: String::new(), version: version.clone() })
        };
        RunManifest {
            format: FORMAT,
            platform: platform.to_owned(),
            arch: arch.to_string(),
            results: self.outcomes.iter().map(result).collect(),
            libraries: self.versions.iter().map(library).collect(),
            ..RunManifest::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.outcomes.is_empty()
    }

    pub fn allowed(&self, id: &str) -> Vec<String> {
        self.unstable
            .get(id)
            .cloned()
            .unwrap_or_else(|| Vec::from_iter(self.outcomes.get(id).cloned()))
    }

    /// The unstable list's outcomes for the scenario, or none if it does not excuse this one.
    pub fn varies_among(&self, id: &str, outcome: &str) -> BTreeSet<String> {
        let listed = BTreeSet::from_iter(self.unstable.get(id).into_iter().flatten().cloned());
        if outcome == UNSTABLE || listed.contains(outcome) { listed } else { BTreeSet::new() }
    }

    /// The baseline as it would be if `manifest` were accepted. A filtered run says nothing about
    /// the scenarios outside its filter, so those stay as they are.
    pub fn updated_by(&self, manifest: &RunManifest) -> Result<Baseline> {
        let filter = manifest.filter()?;
        let mut updated = self.clone();
        let left_out = Outcome::Skipped(emulation::LEFT_OUT.to_owned()).to_string();
        let was_left_out =
            |id: &str| manifest.results.get(id).is_some_and(|result| result.outcome == left_out);
        updated.outcomes.retain(|id, _| !filter.matches(id) || was_left_out(id));
        for (id, result) in manifest.results.iter().filter(|(id, _)| !was_left_out(id)) {
            let tolerated = !self.varies_among(id, &result.outcome).is_empty();
            updated
                .outcomes
                .insert(id.clone(), if tolerated { UNSTABLE } else { &result.outcome }.to_owned());
        }
        let libraries = manifest.libraries.iter();
        updated.versions =
            libraries.map(|(name, library)| (name.clone(), library.version.clone())).collect();
        Ok(updated)
    }

    /// The text of each snapshot, by its name. It is empty where everything is inherited.
    pub fn snapshots(&self) -> BTreeMap<String, String> {
        let is_own = |id: &String, outcome: &String| {
            self.inherited.get(id) != Some(outcome) || self.stored.get(id) == Some(outcome)
        };
        folder::snapshots(&self.outcomes, is_own)
    }

    /// Accepts `manifest`, and stores what differs from the nearest baseline that the project has.
    pub fn bless(
        &self,
        project: &Project,
        platform: &Platform,
        manifest: &RunManifest,
    ) -> Result<()> {
        let arch: Arch = manifest.arch.parse().ok().context("the run's architecture is unknown")?;
        let mut accepted = self.updated_by(manifest)?;
        if self.is_borrowed {
            // The project keeps a copy, so that a new misfire does not change what it expects.
            let filter = manifest.filter()?;
            accepted.outcomes.retain(|id, _| filter.matches(id));
        }
        let like = parents(platform, arch).find(|place| Folder::of(project, place).is_recorded());
        let parent = like.as_ref().map(|(name, arch)| Self::snapshots_only(project, name, *arch));
        accepted.inherited = parent.transpose()?.unwrap_or_default().outcomes;
        accepted.stored.clear();
        Folder::of(project, &(platform.name.clone(), arch)).write(
            &accepted.snapshots(),
            &accepted.versions,
            like,
        )
    }

    pub fn is_recorded(project: &Project, platform: &str, arch: Arch) -> bool {
        Folder::of(project, &(platform.to_owned(), arch)).is_recorded()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Map, json};

    use super::*;
    use crate::files;

    const X: &str = "mpi/p2p/MPI_Send/valid";
    const Y: &str = "mpi/coll/MPI_Bcast/valid";
    const LEFT_OUT: &str = "skipped(left out under emulation; a --filter runs it)";

    fn project() -> (tempfile::TempDir, Project) {
        let dir = tempfile::tempdir().unwrap();
        let project = Project::at(dir.path());
        let file = "description = ''\ntier = 'full'\nbase = 'b'\napis = ['mpi']\n";
        files::write_whole(&project.platform_file("p"), file).unwrap();
        files::write_whole(&project.platform_file("q"), &format!("{file}like = 'p'")).unwrap();
        (dir, project)
    }

    /// Returns every outcome, and then those that are stored.
    fn bless(
        project: &Project,
        place: &str,
        filter: &str,
        results: &[(&str, &str)],
    ) -> [Vec<String>; 2] {
        let (name, arch) = place.split_once('@').unwrap();
        let results = Map::from_iter(
            results.iter().map(|(id, line)| (id.to_string(), json!({"outcome": line}))),
        );
        let run = json!({"format": 1, "platform": name, "arch": arch, "packages": {}, "filter": filter, "results": results});
        let (platform, arch) = (project.platform(name).unwrap(), arch.parse().unwrap());
        let before = Baseline::expected(project, &platform, arch).unwrap();
        before.bless(project, &platform, &serde_json::from_value(run).unwrap()).unwrap();
        let after = Baseline::load(project, name, arch).unwrap();
        [after.outcomes, after.stored].map(|outcomes| outcomes.into_values().collect())
    }

    #[test]
    fn a_run_replaces_everything_inside_its_filter_and_nothing_outside() {
        let (_dir, project) = project();
        bless(&project, "p@x86_64", "*", &[(Y, "y"), (X, "x")]);
        assert_eq!(bless(&project, "p@x86_64", "mpi/p2p/*", &[(X, "new")])[0], ["y", "new"]);
        assert_eq!(bless(&project, "p@x86_64", "*", &[(X, "new")])[0], ["new"]);
    }

    #[test]
    fn only_listed_outcomes_count_as_unstable() {
        let (_dir, project) = project();
        let list = format!(
            "[[scenario]]\nid = '{X}'\nplatforms = ['p']\narches = ['amd64']\noutcomes = ['a', 'b']\nreason = 'r'"
        );
        files::write_whole(&project.manifests().join("unstable.toml"), &list).unwrap();
        assert_eq!(bless(&project, "p@x86_64", "*", &[(X, "c")])[0], ["c"]);
        assert_eq!(bless(&project, "p@x86_64", "*", &[(X, "b")])[0], [UNSTABLE]);
        assert_eq!(bless(&project, "p@aarch64", "*", &[(X, "b")])[0], ["b"]);
        let as_run =
            Baseline::load(&project, "p", Arch::first()).unwrap().as_run("p", Arch::first());
        assert_eq!(Vec::from_iter(&as_run.results[X].varies_among), ["a", "b"]);
    }

    #[test]
    fn a_baseline_that_is_like_another_stores_only_its_differences() {
        let (_dir, project) = project();
        bless(&project, "p@x86_64", "*", &[(Y, "y"), (X, "x")]);
        assert_eq!(
            bless(&project, "p@aarch64", "*", &[(Y, "y"), (X, "arm")]),
            [&["y", "arm"][..], &["arm"]]
        );
        assert_eq!(
            bless(&project, "p@aarch64", "*", &[(Y, LEFT_OUT), (X, LEFT_OUT)])[0],
            ["y", "arm"]
        );
        assert_eq!(
            bless(&project, "q@aarch64", "*", &[(Y, "q"), (X, "arm")]),
            [&["q", "arm"][..], &["q"]]
        );
        assert_eq!(
            bless(&project, "p@aarch64", "*", &[(Y, "y"), (X, "x")]),
            [&["y", "x"][..], &[]]
        );
    }

    #[test]
    fn a_users_project_starts_from_the_built_in_baseline_and_then_keeps_its_own() {
        let ((_a, builtin), dir) = (project(), tempfile::tempdir().unwrap());
        bless(&builtin, "p@x86_64", "*", &[(Y, "y"), (X, "x")]);
        let own = Project { root: dir.path().to_owned(), builtin: Some(builtin.into()) };
        let expected = Baseline::expected(&own, &own.platform("p").unwrap(), Arch::first());
        assert_eq!(expected.unwrap().allowed(X), ["x"]);
        assert_eq!(bless(&own, "p@x86_64", "mpi/p2p/*", &[(X, "x")]), [["x"], ["x"]]);
    }
}
