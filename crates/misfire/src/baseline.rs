//! A platform's accepted results: its snapshots, and the library versions they were recorded with.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use misfire_protocol::Library;

use crate::arch::Arch;
use crate::manifest::{FORMAT, RunManifest, ScenarioResult};
use crate::project::Project;
use crate::{files, unstable};

const SEPARATOR: &str = " => ";
/// Stands in a snapshot for any of the outcomes that the unstable list allows.
pub(crate) const UNSTABLE: &str = "unstable";
const VERSIONS_FILE: &str = "versions.json";

#[derive(Clone, Debug, Default)]
pub struct Baseline {
    /// By scenario id.
    pub outcomes: BTreeMap<String, String>,
    pub versions: BTreeMap<String, String>,
    unstable: BTreeMap<String, Vec<String>>,
}

impl Baseline {
    pub fn load(project: &Project, platform: &str, arch: Arch) -> Result<Self> {
        let mut baseline = Self::snapshots_only(project, platform, arch)?;
        for entry in unstable::load(project)? {
            if entry.platforms.iter().any(|name| name == platform) {
                baseline.unstable.insert(entry.id, entry.outcomes);
            }
        }
        Ok(baseline)
    }

    /// Without the unstable list, which has to agree with this version's catalog.
    pub fn snapshots_only(project: &Project, platform: &str, arch: Arch) -> Result<Self> {
        let dir = project.snapshots(platform, arch);
        let mut baseline = Baseline::default();
        for path in files::list(&dir, "snap")? {
            let outcomes = parse_snapshot(&files::read_text(&path)?);
            baseline
                .outcomes
                .extend(outcomes.with_context(|| format!("{} is damaged", path.display()))?);
        }
        let path = dir.join(VERSIONS_FILE);
        if path.exists() {
            baseline.versions = serde_json::from_str(&files::read_text(&path)?)
                .with_context(|| format!("{} is damaged", path.display()))?;
        }
        Ok(baseline)
    }

    /// As much of a run manifest as a baseline keeps.
    pub fn as_run(&self, platform: &str, arch: Arch) -> RunManifest {
        let result = |(id, outcome): (&String, &String)| {
            (id.clone(), ScenarioResult { outcome: outcome.clone(), ..ScenarioResult::default() })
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

    /// The baseline as it would be if `manifest` were accepted. A filtered run says nothing about
    /// the scenarios outside its filter, so those stay as they are.
    pub fn updated_by(&self, manifest: &RunManifest) -> Result<Baseline> {
        let filter = manifest.filter()?;
        let mut updated = self.clone();
        updated.outcomes.retain(|id, _| !filter.matches(id));
        for (id, result) in &manifest.results {
            let tolerated =
                self.unstable.get(id).is_some_and(|allowed| allowed.contains(&result.outcome));
            updated
                .outcomes
                .insert(id.clone(), if tolerated { UNSTABLE } else { &result.outcome }.to_owned());
        }
        let libraries = manifest.libraries.iter();
        updated.versions =
            libraries.map(|(name, library)| (name.clone(), library.version.clone())).collect();
        Ok(updated)
    }

    /// The text of each snapshot, by its name, which is `<api>-<area>`.
    pub fn snapshots(&self) -> BTreeMap<String, String> {
        let mut snapshots: BTreeMap<String, String> = BTreeMap::new();
        for (id, outcome) in &self.outcomes {
            let name = id.split('/').take(2).collect::<Vec<_>>().join("-");
            snapshots.entry(name).or_default().push_str(&format!("{id}{SEPARATOR}{outcome}\n"));
        }
        snapshots
    }

    /// Versions are kept beside the snapshots, not in them, so that a new version alone is not red.
    pub fn write_versions(&self, dir: &Path) -> Result<()> {
        files::write_whole(
            &dir.join(VERSIONS_FILE),
            &(serde_json::to_string_pretty(&self.versions)? + "\n"),
        )
    }
}

/// Reads the lines that follow insta's header.
fn parse_snapshot(text: &str) -> Result<Vec<(String, String)>> {
    let mut lines = text.lines().zip(1..).skip(1);
    lines.find(|(line, _)| *line == "---").context("it has no header")?;
    let parse = |(line, number): (&str, usize)| {
        let (id, outcome) = line
            .split_once(SEPARATOR)
            .with_context(|| format!("line {number} is not `id => outcome`"))?;
        Ok((id.to_owned(), outcome.to_owned()))
    };
    lines.filter(|(line, _)| !line.is_empty()).map(parse).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn after(filter: &str, outcome: &str) -> Vec<String> {
        let snapshot = "---\r\nsource: x\r\n---\r\nmpi/a/F/x => abort\r\nmpi/a/F/gone => abort\r\nmpi/b/G/y => hang\r\n";
        let baseline = Baseline {
            outcomes: parse_snapshot(snapshot).unwrap().into_iter().collect(),
            unstable: [("mpi/a/F/x".into(), vec!["abort".into(), "hang".into()])].into(),
            ..Baseline::default()
        };
        let manifest = json!({"format": 1, "platform": "p", "arch": "x86_64", "packages": {},
            "filter": filter, "results": {"mpi/a/F/x": {"outcome": outcome}}});
        let updated = baseline.updated_by(&serde_json::from_value(manifest).unwrap()).unwrap();
        updated.snapshots().into_iter().map(|(name, text)| format!("{name}: {text}")).collect()
    }

    #[test]
    fn a_run_replaces_everything_inside_its_filter_and_nothing_outside() {
        assert_eq!(after("*", "success"), ["mpi-a: mpi/a/F/x => success\n"]);
        assert_eq!(
            after("*/F/*", "success"),
            ["mpi-a: mpi/a/F/x => success\n", "mpi-b: mpi/b/G/y => hang\n"]
        );
    }

    #[test]
    fn only_listed_outcomes_count_as_unstable() {
        assert_eq!(after("*", "hang"), ["mpi-a: mpi/a/F/x => unstable\n"]);
    }

    #[test]
    fn a_merge_conflict_is_reported_by_line() {
        let error = parse_snapshot("---\n---\na => b\n<<<<<<< HEAD\n").unwrap_err();
        assert!(error.to_string().contains("line 4"));
    }
}
