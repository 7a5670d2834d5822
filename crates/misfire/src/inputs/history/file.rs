//! A history on disk, where each scenario has one line with its changes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use serde::Deserialize;

use super::{History, Measured};
use crate::model::manifest::{UNMEASURED, script_key};
use crate::util::files;

const FORMAT: u64 = 1;

#[derive(Deserialize)]
struct File {
    format: u64,
    arch: String,
    releases: Vec<Measured>,
    /// By id: a hash of the script that ran, and the outcomes by version.
    scenarios: BTreeMap<String, (String, BTreeMap<String, String>)>,
}

fn script_of(id: &str) -> Option<String> {
    misfire_catalog::find(id).map(script_key)
}

impl History {
    /// A scenario whose script has changed since is unmeasured.
    pub(super) fn read(path: &Path) -> Result<Self> {
        let parse = |text: String| {
            let file: File = serde_json::from_str(&text)?;
            ensure!(file.format == FORMAT, "it has format {}, and not {FORMAT}", file.format);
            Ok(file)
        };
        let File { arch, mut releases, scenarios, .. } = parse(files::read_text(path)?)
            .with_context(|| {
                format!("{} is not a history that this misfire reads", path.display())
            })?;
        for (id, (script, changes)) in scenarios {
            let (is_current, mut standing) = (script_of(&id) == Some(script), None);
            for release in releases.iter_mut().filter(|_| is_current) {
                let mut outcome = changes.get(&release.version);
                if release.whole {
                    standing = outcome.or(standing);
                    outcome = standing;
                }
                let outcome = outcome.filter(|line| *line != UNMEASURED);
                release.outcomes.extend(outcome.map(|line| (id.clone(), line.clone())));
            }
        }
        let package = path.file_stem().unwrap_or_default().display().to_string();
        Ok(History { package, arch, releases })
    }

    pub(super) fn write(&self, path: &Path) -> Result<()> {
        let ids = BTreeSet::from_iter(self.releases.iter().flat_map(|it| it.outcomes.keys()));
        let scenario = |id: &String| {
            let (mut changes, mut standing) = (IndexMap::new(), UNMEASURED);
            for release in &self.releases {
                let outcome = release.outcomes.get(id).map_or(UNMEASURED, String::as_str);
                let implied = if release.whole { standing } else { UNMEASURED };
                changes.extend((outcome != implied).then_some((&release.version, outcome)));
                standing = if release.whole { outcome } else { standing };
            }
            let line = serde_json::to_string(&(script_of(id), changes))?;
            Ok(format!("{}:{line}", serde_json::to_string(id)?))
        };
        let scenarios = ids.into_iter().map(scenario).collect::<Result<Vec<_>>>()?.join(",\n");
        let releases = self.releases.iter().map(serde_json::to_string);
        let releases = releases.collect::<Result<Vec<_>, _>>()?.join(",\n");
        let head = format!(r#""format":{FORMAT},"arch":"{}""#, self.arch);
        let body = format!("\"releases\":[\n{releases}\n],\"scenarios\":{{\n{scenarios}\n}}");
        files::write_whole(path, &format!("{{{head},{body}}}\n"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    const ID: &str = "mpi/p2p/MPI_Send/valid";

    fn history(releases: &[(bool, Option<&str>)]) -> History {
        let release = |(number, (whole, outcome)): (usize, &(bool, Option<&str>))| Measured {
            version: number.to_string(),
            whole: *whole,
            outcomes: outcome.iter().map(|line| (ID.to_owned(), line.to_string())).collect(),
            ..Measured::default()
        };
        History {
            releases: releases.iter().enumerate().map(release).collect(),
            ..History::default()
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(19), cases: 64, ..Config::default() })]
        #[test]
        fn no_release_gains_or_loses_an_outcome_on_disk(
            releases in prop::collection::vec(
                (any::<bool>(), prop::sample::select(&[None, Some("a"), Some("b")][..])),
                0..8,
            )
        ) {
            let (history, file) = (history(&releases), tempfile::NamedTempFile::new().unwrap());
            history.write(file.path()).unwrap();
            prop_assert_eq!(History::read(file.path()).unwrap().releases, history.releases);
        }
    }

    #[test]
    fn only_changes_are_kept_and_only_for_the_script_that_ran() {
        let file = tempfile::NamedTempFile::new().unwrap();
        history(&[(true, Some("a")), (true, Some("a")), (true, Some("b"))])
            .write(file.path())
            .unwrap();
        let text = files::read_text(file.path()).unwrap();
        assert!(text.contains(r#"{"0":"a","2":"b"}"#), "{text}");
        std::fs::write(&file, text.replace(&script_of(ID).unwrap(), "other")).unwrap();
        assert!(History::read(file.path()).unwrap().releases.iter().all(|it| !it.has(ID)));
    }
}
