//! Extends a package's history. It is saved after each release, and only what it lacks is run.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use misfire_catalog::{Catalog, Scenario};

use crate::build::image::place_of;
use crate::execute::runner::Runner;
use crate::inputs::baseline::Baseline;
use crate::inputs::history::{History, Measured, Span, is_of};
use crate::inputs::known_bugs::KnownBugs;
use crate::inputs::platform::Series;
use crate::inputs::project::Project;
use crate::inputs::unstable;
use crate::machine::{exit, interrupt};
use crate::model::filter::Filter;
use crate::model::manifest::RunManifest;
use crate::util::text::{self, count};

/// How many more times a scenario runs when it is known to vary somewhere.
const REPEATS_OF_UNSTABLE: usize = 3;

struct Recorder<'a> {
    project: &'a Project,
    runner: &'a Runner,
    series: Series,
    history: History,
    /// Those that conda-forge has, oldest first.
    versions: Vec<String>,
    /// Those that could not be installed or started. The next extension tries them again.
    unusable: BTreeSet<String>,
    unstable: BTreeSet<String>,
}

/// Runs what `filter` matches on the last release of each minor series, and then finds the releases
/// at which each known bug comes and goes. Returns the releases that could not be run.
pub fn extend(
    project: &Project,
    runner: &Runner,
    package: &str,
    filter: &Filter,
    since: Option<&str>,
) -> Result<BTreeSet<String>> {
    let series = project.series(package)?;
    let mut versions = runner.versions(&series)?;
    versions.drain(..since.map_or(Ok(0), |it| place_of(package, it, &versions))?);
    let empty = History { package: package.to_owned(), ..History::default() };
    let history = History::of(project, package)?.unwrap_or(empty);
    let unstable = unstable::load(project)?.into_iter().map(|entry| entry.id).collect();
    let unusable = BTreeSet::new();
    let mut recorder = Recorder { project, runner, series, history, versions, unusable, unstable };

    let (scenarios, all) = (filter.scenarios()?, recorder.versions.clone());
    let minor = |version: &str| Vec::from_iter(version.split('.').take(2)).join(".");
    for series in all.chunk_by(|a, b| minor(a) == minor(b)) {
        for version in series.iter().rev() {
            if recorder.measure(version, &scenarios, true)? {
                break;
            }
        }
    }
    let bugs = KnownBugs::load(project)?;
    while let Some((version, scenarios)) = recorder.next_in_a_gap(&bugs, filter)? {
        recorder.measure(&version, &scenarios, false)?;
    }
    Ok(recorder.unusable)
}

impl Recorder<'_> {
    fn has(&self, version: &str, id: &str) -> bool {
        self.history.release(version).is_some_and(|release| release.has(id))
    }

    /// Says whether the release can be run.
    fn measure(&mut self, version: &str, scenarios: &[&Scenario], whole: bool) -> Result<bool> {
        let platform = self.series.at(version)?;
        let lacking = scenarios.iter().filter(|it| platform.runs(it) && !self.has(version, &it.id));
        let lacking = Vec::from_iter(lacking.map(|it| (*it).clone()));
        if lacking.is_empty() {
            return Ok(true);
        }
        let runs = self.runs(version, lacking);
        interrupt::check()?;
        let Ok(runs) = runs.inspect_err(exit::report) else {
            self.unusable.insert(version.to_owned());
            return Ok(false);
        };
        let (known, arch) = (&self.history.arch, &runs[0].arch);
        ensure!(known.is_empty() || known == arch, "the history is of {known}, and not {arch}");
        self.history.add(version, &runs, whole)?;
        self.history.save(self.project)?;
        text::note(&format!(
            "{}: recorded {}",
            platform.name,
            count(runs[0].results.len(), "outcome")
        ));
        Ok(true)
    }

    /// The first has them all. The others repeat what has changed or may vary, in launches of its own.
    fn runs(&self, version: &str, scenarios: Vec<Scenario>) -> Result<Vec<RunManifest>> {
        let run = |scenarios: Vec<Scenario>, outcomes: BTreeMap<String, String>, isolate| {
            let plan = super::plan(&self.series, version, &Catalog::new(scenarios)?, &[])?;
            let mut prediction = Baseline::default();
            prediction.outcomes = outcomes;
            anyhow::Ok(self.runner.run(&plan, &prediction, isolate)?.manifest)
        };
        // Only a prediction, which lets launches be shared. What departs from it is run alone.
        let nearest = self.nearest_whole(version).map(|release| {
            let results = scenarios.iter().map(|it| (it.id.clone(), release.result(&it.id)));
            let steady = results.filter(|(_, it)| it.has_run() && it.varies_among.is_empty());
            BTreeMap::from_iter(steady.map(|(id, result)| (id, result.outcome)))
        });
        let predicted = nearest.unwrap_or_default();
        let mut runs = vec![run(scenarios.clone(), predicted.clone(), false)?];
        let results = runs[0].results.iter().filter(|(_, result)| result.has_run());
        let seen = BTreeMap::from_iter(results.map(|(id, it)| (id.clone(), it.outcome.clone())));
        for round in 0..REPEATS_OF_UNSTABLE {
            let is_doubtful = |it: &&Scenario| {
                let has_changed = |now| predicted.get(&it.id).is_some_and(|was| was != now);
                seen.get(&it.id).is_some_and(|now| {
                    self.unstable.contains(&it.id) || round == 0 && has_changed(now)
                })
            };
            let doubtful = Vec::from_iter(scenarios.iter().filter(is_doubtful).cloned());
            if !doubtful.is_empty() {
                runs.push(run(doubtful, seen.clone(), true)?);
            }
        }
        Ok(runs)
    }

    fn place(&self, version: &str) -> Option<usize> {
        self.versions.iter().position(|other| other == version)
    }

    fn nearest_whole(&self, version: &str) -> Option<&Measured> {
        let distance =
            |it: &&Measured| Some(self.place(&it.version)?.abs_diff(self.place(version)?));
        let others = self.history.releases.iter().filter(|it| it.whole && it.version != version);
        others.min_by_key(|it| distance(it).unwrap_or(usize::MAX))
    }

    /// The releases on either side of a span that would narrow it.
    fn gaps(&self, span: &Span) -> [&[String]; 2] {
        let between = |start: Option<usize>, end: Option<usize>| {
            start
                .zip(end)
                .and_then(|(start, end)| self.versions.get(start..end))
                .unwrap_or_default()
        };
        let past = |version: &String| self.place(version).map(|at| at + 1);
        let end = span.fixed_in.as_ref().map_or(Some(self.versions.len()), |it| self.place(it));
        [
            between(span.not_in.as_ref().map_or(Some(0), past), self.place(&span.since)),
            between(past(&span.last_seen), end),
        ]
    }

    /// The middle of some bug's gap, with the scenarios of every bug whose gap it is in.
    fn next_in_a_gap<'a>(
        &self,
        bugs: &'a KnownBugs,
        filter: &Filter,
    ) -> Result<Option<(String, Vec<&'a Scenario>)>> {
        let (mut open, platform) = (Vec::new(), self.series.at("0")?);
        for bug in bugs.bugs.iter().filter(|bug| bug.concerns(&self.history.package)) {
            let mut scenarios = bug.shown_by(&bugs.catalog)?.1;
            let spans = bug.spans(&scenarios, &self.history);
            scenarios.retain(|it| filter.matches(&it.id) && platform.runs(it));
            let is_untried = |version: &&String| {
                !self.unusable.contains(*version)
                    && !scenarios.iter().all(|it| self.has(version, &it.id))
            };
            // It may have come and gone within a series, so start where it was seen.
            let is_named = |one: &&[String]| {
                let named = bug.versions.iter().filter(|it| is_of(&self.history.package, it));
                named.into_iter().any(|it| it.rsplit(' ').next() == Some(&one[0]))
            };
            let seen = self.versions.chunks(1).filter(is_named);
            let gaps = seen.chain(spans.iter().flat_map(|span| self.gaps(span)));
            let gaps = gaps.map(|gap| Vec::from_iter(gap.iter().filter(is_untried)));
            open.extend(gaps.filter(|gap| !gap.is_empty()).map(|gap| (gap, scenarios.clone())));
        }
        let Some(version) = open.first().map(|(gap, _)| gap[gap.len() / 2]) else {
            return Ok(None);
        };
        let wanted = open.iter().filter(|(gap, _)| gap.contains(&version)).flat_map(|(_, all)| all);
        let by_id = BTreeMap::from_iter(wanted.map(|scenario| (&scenario.id, *scenario)));
        Ok(Some((version.clone(), by_id.into_values().collect())))
    }
}
