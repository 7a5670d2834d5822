//! A project's platform definitions and baselines at one commit, to be compared with another's.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::inputs::baseline::Baseline;
use crate::inputs::project::{Project, SNAPSHOTS};
use crate::machine::git;
use crate::model::arch::Arch;
use crate::model::manifest::RunManifest;
use crate::results::diff::{Diff, Row, Side, Table, differences};
use crate::util::files;

pub struct Revision {
    pub label: String,
    commit: Option<String>,
    project: Project,
    _exported: Option<TempDir>,
}

impl Revision {
    pub fn working_tree(project: &Project) -> Self {
        let (label, commit) = ("the working tree".to_owned(), git::state(&project.root));
        Revision { label, commit, project: project.clone(), _exported: None }
    }

    pub fn at(project: &Project, reference: &str) -> Result<Self> {
        let commit = git::commit(&project.root, reference)?;
        let dir = tempfile::tempdir()?;
        git::export(&project.root, &commit, &["manifests", SNAPSHOTS], dir.path())?;
        let project = Project::at(dir.path());
        Ok(Revision {
            label: reference.to_owned(),
            commit: Some(commit),
            project,
            _exported: Some(dir),
        })
    }

    /// One diff for each baseline or platform file that is not the same in `later`.
    pub fn diffs(&self, later: &Revision) -> Result<Vec<Diff>> {
        let mut diffs = Vec::new();
        for name in self.names()?.union(&later.names()?) {
            let definitions = [self.definition(name)?, later.definition(name)?];
            let mut definition =
                Row::all(differences(&definitions[0], &definitions[1], String::clone));
            let recorded = |arch: &Arch| {
                [self, later].iter().any(|side| side.project.snapshots(name, *arch).exists())
            };
            let mut arches = Vec::from_iter(Arch::all().filter(recorded));
            arches.extend(arches.is_empty().then_some(Arch::first()));
            for arch in arches {
                let mut diff =
                    Diff::between(&self.baseline(name, arch)?, &later.baseline(name, arch)?);
                diff.tables.insert(Table::Definition, std::mem::take(&mut definition));
                (diff.a, diff.b) =
                    (self.side(format!("{name} ({arch}) in ")), later.side(String::new()));
                diffs.extend((!diff.is_empty()).then_some(diff));
            }
        }
        Ok(diffs)
    }

    fn side(&self, subject: String) -> Side {
        Side { label: subject + &self.label, commit: self.commit.clone(), ..Side::default() }
    }

    /// Of platform files and of baselines, which a run with a GPU has without a file.
    fn names(&self) -> Result<BTreeSet<String>> {
        let mut names = self.project.platform_names()?;
        for arch in Arch::all() {
            let baselines =
                self.project.snapshots("", arch).read_dir().into_iter().flatten().flatten();
            let folders = baselines.filter(|entry| entry.path().is_dir());
            names.extend(folders.map(|entry| entry.file_name().display().to_string()));
        }
        Ok(names)
    }

    /// Read as plain TOML, because another commit's files may have keys that this one does not know.
    fn definition(&self, name: &str) -> Result<BTreeMap<String, String>> {
        let path = self.project.platform_file(name);
        let mut values = BTreeMap::new();
        if path.exists() {
            let table = files::read_toml(&path).with_context(|| format!("in {}", self.label))?;
            flatten("", &table, &mut values);
        }
        Ok(values)
    }

    fn baseline(&self, name: &str, arch: Arch) -> Result<RunManifest> {
        let baseline = Baseline::snapshots_only(&self.project, name, arch);
        Ok(baseline.with_context(|| format!("in {}", self.label))?.as_run(name, arch))
    }
}

fn flatten(prefix: &str, table: &toml::Table, values: &mut BTreeMap<String, String>) {
    for (key, value) in table {
        match value {
            toml::Value::Table(inner) => flatten(&format!("{prefix}{key}."), inner, values),
            _ => drop(values.insert(format!("{prefix}{key}"), value.to_string())),
        }
    }
}
