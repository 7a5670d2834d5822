//! The libraries' known bugs: valid calls that fail.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use misfire_catalog::{Catalog, OWN, Scenario, Verdict};
use serde::{Deserialize, Serialize};

use crate::inputs::project::Project;
use crate::model::filter::Filter;
use crate::model::manifest::RunManifest;
use crate::util::files;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Bug {
    pub title: String,
    /// The versions in which it has been seen.
    pub versions: Vec<String>,
    pub platforms: Vec<String>,
    /// A filter for the scenarios that show it.
    pub scenarios: String,
    /// Of the standard that the library breaks.
    pub section: Option<String>,
    /// Whether the call is erroneous, and the fault is only that the library does not say so.
    #[serde(default)]
    pub missed_check: bool,
    pub upstream: Option<String>,
    /// What a program can do instead.
    pub workaround: Option<String>,
}

/// By scenario id.
pub type Bugs = BTreeMap<String, Vec<Bug>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownBugs {
    #[serde(default, rename = "bug")]
    pub bugs: Vec<Bug>,
    /// What the bugs' filters choose from.
    #[serde(skip, default = "Catalog::builtin")]
    pub catalog: Catalog,
}

impl Default for KnownBugs {
    fn default() -> Self {
        KnownBugs { bugs: Vec::new(), catalog: Catalog::builtin() }
    }
}

/// How a run bears on the list.
#[derive(Debug, PartialEq)]
pub struct Review<'a> {
    /// The titles of the bugs whose scenarios all ran without showing them.
    pub fixed: Vec<&'a str>,
    /// The scenarios that show a bug that is not listed for the platform.
    pub unlisted: Vec<&'a str>,
}

impl Bug {
    fn shown_by<'a>(&self, catalog: &'a Catalog) -> Result<(Filter, Vec<&'a Scenario>)> {
        let context = || format!("known-bugs.toml has a mistake in `{}`", self.title);
        let filter: Filter = self.scenarios.parse().with_context(context)?;
        let scenarios = filter.among(catalog.scenarios()).with_context(context)?;
        Ok((filter, scenarios))
    }
}

impl KnownBugs {
    pub fn load(project: &Project) -> Result<Self> {
        let mut bugs = Vec::new();
        let paths = project.layers().map(|layer| layer.manifests().join("known-bugs.toml"));
        for path in paths.filter(|path| path.exists()) {
            bugs.extend(files::read_toml::<Self>(&path)?.bugs);
        }
        Ok(KnownBugs { bugs, catalog: project.catalog()? })
    }

    /// The bugs that each scenario shows on some platform.
    pub fn by_scenario(&self) -> Result<Bugs> {
        let mut found = Bugs::new();
        for bug in &self.bugs {
            for scenario in bug.shown_by(&self.catalog)?.1 {
                found.entry(scenario.id.clone()).or_default().push(bug.clone());
            }
        }
        Ok(found)
    }

    pub fn review<'a>(&'a self, run: &'a RunManifest) -> Result<Review<'a>> {
        let verdict = |id: &str| run.results.get(id).and_then(|result| result.verdict);
        let shows_bug =
            |id: &&str| !id.starts_with(OWN) && verdict(id).is_some_and(Verdict::is_bug);
        let mut review = Review {
            fixed: Vec::new(),
            unlisted: run.results.keys().map(String::as_str).filter(shows_bug).collect(),
        };
        for bug in self.bugs.iter().filter(|bug| bug.platforms.contains(&run.platform)) {
            let (filter, scenarios) = bug.shown_by(&self.catalog)?;
            review.unlisted.retain(|id| !filter.matches(id));
            let mut verdicts = scenarios.into_iter().map(|scenario| verdict(&scenario.id));
            let is_mended = |verdict| match verdict {
                Verdict::Reported | Verdict::UnusualClass => true,
                _ => !bug.missed_check && !verdict.is_bug() && verdict != Verdict::Skipped,
            };
            if verdicts.all(|verdict| verdict.is_some_and(is_mended)) {
                review.fixed.push(&bug.title);
            }
        }
        Ok(review)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_bug_is_fixed_only_when_its_scenarios_ran_and_passed() {
        let (listed, other) = ("mpi/p2p/MPI_Send/valid", "mpi/p2p/MPI_Recv/valid");
        let list = format!(
            "[[bug]]\ntitle = 't'\nversions = []\nplatforms = ['p']\nscenarios = '{listed}'"
        );
        let bugs: KnownBugs = toml::from_str(&list).unwrap();
        for (id, verdict, fixed, unlisted) in [
            (listed, "valid-call-failed", vec![], vec![]),
            (listed, "passed", vec!["t"], vec![]),
            (listed, "skipped", vec![], vec![]),
            (other, "valid-call-failed", vec![], vec![other]),
            (other, "memory-overwritten", vec![], vec![]),
        ] {
            let run = json!({"format": 1, "platform": "p", "arch": "x86_64", "packages": {},
                "results": {id: {"outcome": "", "verdict": verdict}}});
            let run = serde_json::from_value(run).unwrap();
            assert_eq!(bugs.review(&run).unwrap(), Review { fixed, unlisted });
        }
    }
}
