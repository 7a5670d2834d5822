//! The libraries' known bugs: valid calls that fail.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use misfire_cases::program::Features;
use misfire_catalog::{Catalog, OWN, Scenario, Verdict};
use misfire_protocol::Outcome;
use serde::{Deserialize, Serialize};

use crate::inputs::history::{History, Measured, Span, is_of};
use crate::inputs::platform::Release;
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
    /// Whether the standard is silent on the call, so that the library may be within its rights.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub disputed: bool,
    /// Whether its scenarios show it only now and then, so that their passing says nothing.
    #[serde(default, skip_serializing)]
    pub intermittent: bool,
    /// Each has features that, together, mark one of `misfire fuzz`'s cases as showing it.
    #[serde(default, skip_serializing)]
    pub cases: Vec<String>,
    pub upstream: Option<String>,
    /// What a program can do instead.
    pub workaround: Option<String>,
    /// The releases that show it, from the recorded history.
    #[serde(skip_deserializing, skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<Span>,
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
    /// Where the bugs' releases come from.
    #[serde(skip)]
    pub histories: Vec<History>,
}

impl Default for KnownBugs {
    fn default() -> Self {
        KnownBugs { bugs: Vec::new(), catalog: Catalog::builtin(), histories: Vec::new() }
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
    pub(crate) fn shown_by<'a>(&self, catalog: &'a Catalog) -> Result<(Filter, Vec<&'a Scenario>)> {
        let context = || format!("known-bugs.toml has a mistake in `{}`", self.title);
        let filter: Filter = self.scenarios.parse().with_context(context)?;
        let scenarios = filter.among(catalog.scenarios()).with_context(context)?;
        Ok((filter, scenarios))
    }

    /// Whether it has been seen in the library of that package.
    pub(crate) fn concerns(&self, package: &str) -> bool {
        self.versions.iter().any(|version| is_of(package, version))
    }

    /// The same for a library's name for itself, which may be that of a vendor's build.
    pub(crate) fn is_in(&self, library: &str) -> bool {
        let mut makers = self.versions.iter().filter_map(|version| version.split(' ').next());
        makers.any(|maker| library.contains(maker))
    }

    /// Those of a case's features by which one of its patterns matches.
    pub(crate) fn marks_among(&self, features: &Features) -> Option<Features> {
        let mark = |word: &str| word.split('|').find_map(|it| features.get(it).cloned());
        self.cases.iter().find_map(|pattern| pattern.split_whitespace().map(mark).collect())
    }

    fn is_mended(&self, verdict: Verdict) -> bool {
        match verdict {
            Verdict::Reported | Verdict::UnusualClass => true,
            _ => !self.missed_check && !verdict.is_bug() && verdict != Verdict::Skipped,
        }
    }

    /// One failing scenario shows it. To be free of it, a release has to tell of them all.
    pub(crate) fn spans(&self, scenarios: &[&Scenario], history: &History) -> Vec<Span> {
        let shows = |release: &Measured, scenario: &Scenario| {
            let result = release.result(&scenario.id);
            let fails = |line: &str| {
                !self.is_mended(Verdict::of(scenario.intent, &Outcome::from_line(line)))
            };
            match result.has_run() {
                true => Some(result.seen().any(fails)),
                false => result.lacked().map(|_| false),
            }
        };
        history.spans(|release| {
            let signs = Vec::from_iter(scenarios.iter().map(|it| shows(release, it)));
            let is_shown = signs.contains(&Some(true));
            (is_shown || !self.intermittent && !signs.contains(&None)).then_some(is_shown)
        })
    }
}

impl KnownBugs {
    pub fn load(project: &Project) -> Result<Self> {
        let mut bugs = Vec::new();
        let paths = project.layers().map(|layer| layer.manifests().join("known-bugs.toml"));
        for path in paths.filter(|path| path.exists()) {
            bugs.extend(files::read_toml::<Self>(&path)?.bugs);
        }
        let (catalog, histories) = (project.catalog()?, History::all(project)?);
        for bug in &mut bugs {
            let scenarios = bug.shown_by(&catalog)?.1;
            let own = histories.iter().filter(|history| bug.concerns(&history.package));
            bug.history = own.flat_map(|history| bug.spans(&scenarios, history)).collect();
        }
        Ok(KnownBugs { bugs, catalog, histories })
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
        // The list is kept for platforms that have files.
        let is_release = Release::parts_of(&run.platform).is_some();
        let shows_bug = |id: &&str| {
            !is_release && !id.starts_with(OWN) && verdict(id).is_some_and(Verdict::is_bug)
        };
        let mut review = Review {
            fixed: Vec::new(),
            unlisted: run.results.keys().map(String::as_str).filter(shows_bug).collect(),
        };
        for bug in self.bugs.iter().filter(|bug| bug.platforms.contains(&run.platform)) {
            let (filter, scenarios) = bug.shown_by(&self.catalog)?;
            review.unlisted.retain(|id| !filter.matches(id));
            let mut verdicts = scenarios.into_iter().map(|scenario| verdict(&scenario.id));
            if !bug.intermittent
                && verdicts.all(|verdict| verdict.is_some_and(|verdict| bug.is_mended(verdict)))
            {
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
