//! The files of one baseline. `docs/formats.md` describes them.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::Outcomes;
use crate::inputs::project::Project;
use crate::model::arch::Arch;
use crate::util::files::{self, shown};

const HEADER: &str = "---\nsource: tests/snapshots.rs\n---\n";
const SEPARATOR: &str = " => ";
/// Versions are kept beside the snapshots, not in them, so that a new version alone is not red.
const VERSIONS_FILE: &str = "versions.json";
/// Names the baseline from which this one stores only its differences. It is read, never written.
const LIKE_FILE: &str = "like.txt";

/// A platform's name, and an architecture.
pub type Place = (String, Arch);

pub struct Folder(PathBuf);

impl Folder {
    pub fn of(project: &Project, (platform, arch): &Place) -> Self {
        Folder(project.snapshots(platform, *arch))
    }

    pub fn is_recorded(&self) -> bool {
        self.0.read_dir().is_ok_and(|mut entries| entries.next().is_some())
    }

    pub fn outcomes(&self) -> Result<Outcomes> {
        let mut outcomes = Outcomes::new();
        for path in files::list(&self.0, "snap")? {
            let lines = parse_snapshot(&files::read_text(&path)?);
            outcomes.extend(lines.with_context(|| format!("{} is damaged", path.display()))?);
        }
        Ok(outcomes)
    }

    pub fn versions(&self) -> Result<BTreeMap<String, String>> {
        Ok(self.read(VERSIONS_FILE, |text| Ok(serde_json::from_str(text)?))?.unwrap_or_default())
    }

    pub fn like(&self) -> Result<Option<Place>> {
        self.read(LIKE_FILE, |text| {
            let (arch, platform) =
                text.trim().split_once('/').context("it is not <arch>/<platform>")?;
            Ok((platform.to_owned(), arch.parse().map_err(anyhow::Error::msg)?))
        })
    }

    fn read<T>(&self, file: &str, parse: impl Fn(&str) -> Result<T>) -> Result<Option<T>> {
        let path = self.0.join(file);
        let read = || {
            parse(&files::read_text(&path)?)
                .with_context(|| format!("{} is damaged", path.display()))
        };
        path.exists().then(read).transpose()
    }

    /// Each file is replaced in one step.
    pub fn write(
        &self,
        snapshots: &BTreeMap<String, String>,
        versions: &BTreeMap<String, String>,
    ) -> Result<()> {
        let mut texts =
            vec![(VERSIONS_FILE.to_owned(), serde_json::to_string_pretty(versions)? + "\n")];
        let filled = snapshots.iter().filter(|(_, lines)| !lines.is_empty());
        texts.extend(
            filled.map(|(name, lines)| (format!("{name}.snap"), format!("{HEADER}{lines}"))),
        );
        texts.iter().try_for_each(|(file, text)| files::write_whole(&self.0.join(file), text))?;

        let mut earlier = files::list(&self.0, "snap")?;
        earlier.push(self.0.join(LIKE_FILE));
        earlier.retain(|path| !texts.iter().any(|(file, _)| path.ends_with(file)));
        earlier.iter().try_for_each(|path| files::remove(path))
    }
}

impl fmt::Display for Folder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&shown(&self.0))
    }
}

/// The name of the snapshot that holds the scenario: `<api>-<area>`.
pub fn area_of(id: &str) -> String {
    Vec::from_iter(id.split('/').take(2)).join("-")
}

/// Each scenario's line, where it has one, by the snapshot's name.
pub fn snapshots<'a>(
    outcomes: impl Iterator<Item = (&'a str, Option<&'a str>)>,
) -> BTreeMap<String, String> {
    let mut snapshots: BTreeMap<String, String> = BTreeMap::new();
    for (id, outcome) in outcomes {
        let lines = snapshots.entry(area_of(id)).or_default();
        lines.extend(outcome.map(|outcome| format!("{id}{SEPARATOR}{outcome}\n")));
    }
    snapshots
}

/// Reads the lines that follow insta's header.
fn parse_snapshot(text: &str) -> Result<Vec<(String, String)>> {
    let mut lines = text.lines().map(str::trim_end).zip(1..).skip(1);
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
    use super::*;

    #[test]
    fn a_checkout_on_windows_reads_the_same() {
        let lines = parse_snapshot("---\r\nsource: x\r\n---\r\na => b \r\n\r\n").unwrap();
        assert_eq!(lines, [("a".into(), "b".into())]);
    }

    #[test]
    fn a_merge_conflict_is_reported_by_line() {
        let error = parse_snapshot("---\n---\na => b\n<<<<<<< HEAD\n").unwrap_err();
        assert!(error.to_string().contains("line 4"));
    }
}
