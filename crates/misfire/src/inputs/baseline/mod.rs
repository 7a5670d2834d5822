//! A platform's accepted results: its snapshots, and the library versions they were recorded with.

mod folder;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use misfire_protocol::{Library, Outcome, Start};

pub use self::folder::area_of;
use self::folder::{Folder, Place};
use crate::inputs::platform::Platform;
use crate::inputs::project::Project;
use crate::inputs::unstable;
use crate::model::arch::Arch;
use crate::model::gpu;
use crate::model::manifest::{FORMAT, RunManifest, ScenarioResult, UNMEASURED, UNSTABLE};

const LONGEST_CHAIN: usize = 16;

/// By scenario id.
type Outcomes = BTreeMap<String, String>;

#[derive(Clone, Debug, Default)]
pub struct Baseline {
    /// What a run is expected to give. [`Self::measured`] says which of it was seen here.
    pub outcomes: Outcomes,
    pub versions: BTreeMap<String, String>,
    /// The scenarios that never ran here. Their outcomes are only predicted by another baseline.
    unmeasured: BTreeSet<String>,
    /// From the baseline that this one is like.
    inherited: Outcomes,
    /// What its own snapshots hold.
    stored: Outcomes,
    /// Whether it is a built-in one, standing in for one that the project has yet to record.
    is_borrowed: bool,
    unstable: BTreeMap<String, Vec<String>>,
}

/// The baselines that predict what this platform's has not measured, the nearest first.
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

    /// What has been recorded in `project`, and for the rest in the built-in one if that is of the
    /// same stack. Many projects record only their own programs.
    pub fn recorded(project: &Project, platform: &str, arch: Arch) -> Result<Self> {
        let mut layers = project.layers().filter(|layer| Self::is_recorded(layer, platform, arch));
        let mut own = Self::load(layers.next().unwrap_or(project), platform, arch)?;
        let is_own_file = project.platform_file(platform.trim_end_matches(gpu::SUFFIX)).exists();
        if let Some(layer) = layers.next().filter(|_| !is_own_file) {
            let builtin = Self::snapshots_only(layer, platform, arch)?;
            if own.versions.iter().all(|(name, it)| builtin.versions.get(name) == Some(it)) {
                own.complete_from(builtin);
            }
        }
        Ok(own)
    }

    fn complete_from(&mut self, other: Baseline) {
        for id in other.outcomes.keys() {
            if let (None, Some(outcome)) = (self.measured(id), other.measured(id)) {
                self.unmeasured.remove(id);
                self.outcomes.insert(id.clone(), outcome.to_owned());
            }
        }
        self.versions = other.versions;
    }

    /// What a run is judged by: the platform's own baseline, and the nearest for what it lacks.
    pub fn expected(project: &Project, platform: &Platform, arch: Arch) -> Result<Self> {
        let own = (platform.name.clone(), arch);
        // A file of the project's own makes a built-in platform another one.
        let is_own_file = project.platform_file(platform.stack_name()).exists();
        let is_builtin = |layer: &Project| layer.root != project.root;
        let is_usable = |layer: &Project, place: &Place| {
            let is_replaced = is_builtin(layer) && is_own_file && place.0 == platform.name;
            !is_replaced && Folder::of(layer, place).is_recorded()
        };
        let parent_in = |layer| parents(platform, arch).find(|place| is_usable(layer, place));
        let mut layers = project.layers();
        let layer = layers.find(|layer| is_usable(layer, &own) || parent_in(layer).is_some());

        let mut baseline = Baseline::default();
        if let Some(layer) = layer {
            if is_usable(layer, &own) {
                baseline = Self::snapshots_only(layer, &platform.name, arch)?;
            }
            if is_builtin(layer) {
                (baseline.inherited, baseline.stored) =
                    (baseline.outcomes.clone(), Outcomes::new());
                baseline.is_borrowed = true;
            }
            if let Some((name, arch)) = parent_in(layer) {
                baseline.predict_from(Self::snapshots_only(layer, &name, arch)?);
            }
        }
        let names =
            Vec::from_iter(platform.like.iter().chain([&platform.name]).map(String::as_str));
        baseline.tolerating(project, &names, arch)
    }

    fn predict_from(&mut self, parent: Baseline) {
        for (id, outcome) in parent.outcomes {
            if self.outcomes.get(&id).is_none_or(|own| own == UNMEASURED) {
                self.unmeasured.insert(id.clone());
                self.inherited.insert(id.clone(), outcome.clone());
                self.outcomes.insert(id, outcome);
            }
        }
    }

    fn tolerating(mut self, project: &Project, platforms: &[&str], arch: Arch) -> Result<Self> {
        for entry in unstable::load(project)? {
            if entry.holds_on(arch)
                && entry.platforms.iter().any(|name| platforms.contains(&name.as_str()))
            {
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
        let outcomes = Outcomes::from_iter(inherited.clone().into_iter().chain(stored.clone()));

        // A baseline that stores only its differences does not say what emulation left out of it.
        let is_emulable = !inherited.is_empty() && arch.like().is_some();
        let subset = is_emulable.then(|| project.platform(platform).ok()?.emulation).flatten();
        let was_left_out = |id: &str, outcome: &str| {
            subset.as_ref().zip(misfire_catalog::find(id)).is_some_and(|(subset, scenario)| {
                let is_shared = scenario.start == Start::Shared && !Outcome::line_is_fatal(outcome);
                subset.leaves_out(id, is_shared && outcome != UNSTABLE || scenario.needs_gpu)
            })
        };
        let unmeasured = outcomes.iter().filter(|(id, outcome)| {
            *outcome == UNMEASURED || !stored.contains_key(*id) && was_left_out(id, outcome)
        });
        Ok(Baseline {
            unmeasured: unmeasured.map(|(id, _)| id.clone()).collect(),
            outcomes,
            versions: own.versions()?,
            inherited,
            stored,
            ..Baseline::default()
        })
    }

    /// The scenario's outcome, if it has run on this platform and architecture.
    pub fn measured(&self, id: &str) -> Option<&str> {
        self.outcomes.get(id).map(String::as_str).filter(|_| !self.unmeasured.contains(id))
    }

    /// As much of a run manifest as a baseline keeps.
    pub fn as_run(&self, platform: &str, arch: Arch) -> RunManifest {
        let result = |id: &String| {
            let result = self.measured(id).map(|outcome| ScenarioResult {
                outcome: outcome.to_owned(),
                varies_among: self.varies_among(id, outcome),
                ..ScenarioResult::default()
            });
            (id.clone(), result.unwrap_or_else(ScenarioResult::unmeasured))
        };
        let library = |(name, version): (&String, &String)| {
            (name.clone(), Library { path: String::new(), version: version.clone() })
        };
        RunManifest {
            format: FORMAT,
            platform: platform.to_owned(),
            arch: arch.to_string(),
            results: self.outcomes.keys().map(result).collect(),
            libraries: self.versions.iter().map(library).collect(),
            ..RunManifest::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.outcomes.is_empty()
    }

    pub fn allowed(&self, id: &str) -> Vec<String> {
        self.unstable.get(id).cloned().unwrap_or_else(|| {
            Vec::from_iter(self.outcomes.get(id).filter(|line| *line != UNMEASURED).cloned())
        })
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
        let is_kept = |id: &str| !filter.matches(id) || manifest.results.contains_key(id);
        updated.outcomes.retain(|id, _| is_kept(id));
        updated.unmeasured.retain(|id| is_kept(id));
        for (id, result) in &manifest.results {
            if result.is_left_out() {
                if !updated.outcomes.contains_key(id) {
                    updated.outcomes.insert(id.clone(), UNMEASURED.to_owned());
                    updated.unmeasured.insert(id.clone());
                }
                continue;
            }
            updated.unmeasured.remove(id);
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

    /// The text of each snapshot, by its name. What agrees with another baseline stays as it is.
    pub fn snapshots(&self) -> BTreeMap<String, String> {
        folder::snapshots(self.outcomes.iter().map(|(id, outcome)| {
            let stored = self.stored.get(id).map(String::as_str);
            let is_as_predicted = self.inherited.get(id) == Some(outcome) || outcome == UNMEASURED;
            let is_own = !is_as_predicted || stored.is_some_and(|line| line != UNMEASURED);
            (id.as_str(), if is_own { Some(outcome.as_str()) } else { stored })
        }))
    }

    /// Accepts `manifest`. Every line is stored, so no change to another baseline can reach it.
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
        let lines = accepted.outcomes.keys().filter_map(|id| {
            let is_known = manifest.results.contains_key(id) || self.stored.contains_key(id);
            let line = accepted.measured(id).or(is_known.then_some(UNMEASURED))?;
            Some((id.as_str(), Some(line)))
        });
        let folder = Folder::of(project, &(platform.name.clone(), arch));
        folder.write(&folder::snapshots(lines), &accepted.versions)
    }

    pub fn is_recorded(project: &Project, platform: &str, arch: Arch) -> bool {
        Folder::of(project, &(platform.to_owned(), arch)).is_recorded()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Map, json};

    use super::*;
    use crate::util::files;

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

    /// Returns what a run is then expected to give, and what is shown.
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
        expected_and_shown(project, &platform, arch)
    }

    fn expected_and_shown(project: &Project, platform: &Platform, arch: Arch) -> [Vec<String>; 2] {
        let expected = Baseline::expected(project, platform, arch).unwrap().outcomes;
        let shown = Baseline::load(project, &platform.name, arch).unwrap().as_run("", arch).results;
        [
            expected.into_values().collect(),
            shown.into_values().map(|result| result.outcome).collect(),
        ]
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
    fn what_never_ran_is_predicted_by_the_nearest_baseline_but_shown_as_unmeasured() {
        let (_dir, project) = project();
        bless(&project, "p@x86_64", "*", &[(Y, "y"), (X, "x")]);
        assert_eq!(
            bless(&project, "p@aarch64", "*", &[(Y, LEFT_OUT), (X, "arm")]),
            [["y", "arm"], [UNMEASURED, "arm"]]
        );
        assert_eq!(
            bless(&project, "q@aarch64", "mpi/p2p/*", &[(X, "q")]),
            [&[UNMEASURED, "q"][..], &["q"]]
        );
        assert_eq!(
            bless(&project, "p@aarch64", "*", &[(Y, "y"), (X, LEFT_OUT)]),
            [["y", "arm"]; 2]
        );
    }

    #[test]
    fn a_change_to_one_baseline_never_reaches_another_that_agreed_with_it() {
        let (_dir, project) = project();
        bless(&project, "p@x86_64", "*", &[(X, "x")]);
        bless(&project, "q@x86_64", "*", &[(X, "x")]);
        bless(&project, "p@x86_64", "*", &[(Y, "new"), (X, "changed")]);
        assert_eq!(
            expected_and_shown(&project, &project.platform("q").unwrap(), Arch::first()),
            [&["new", "x"][..], &["x"]]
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
