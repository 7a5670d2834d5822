//! Joins the triggers that a run fired with what their scenarios do on other platforms.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use misfire_catalog::{Intent, Scenario};
use misfire_diagnosis::{Cause, Finding, Kind, KnownBug, Outcome, Prediction, Suspect};
use misfire_protocol::Api;
use misfire_protocol::check::trigger::{Trigger, Watch};

use super::coverage::{Coverage, failing_on, on_one_host, works};
use super::limits::{BUFFERING, LIMITS, Limit};
use crate::inputs::history::{History, is_of};
use crate::inputs::known_bugs::{Bugs, KnownBugs};
use crate::inputs::named;
use crate::inputs::platform::Release;
use crate::inputs::project::Project;
use crate::model::manifest::{RunManifest, UNMEASURED, labels};

const ALL: &str = "all";

#[derive(Clone, Copy)]
enum Concern {
    Scenario(&'static Scenario),
    Limit(&'static Limit),
}

#[derive(Clone)]
pub struct Targets {
    runs: BTreeMap<String, RunManifest>,
    bugs: Bugs,
    histories: Vec<History>,
    watched: Vec<(Watch, Concern)>,
    pub coverage: Coverage,
}

impl Targets {
    /// Each name is a platform's, a recorded run's or a run manifest's, or `all`.
    pub fn open(project: &Project, names: &[PathBuf]) -> Result<Self> {
        let known = named::all(project, Api::Mpi)?;
        let (all, others): (Vec<_>, Vec<_>) =
            names.iter().partition(|name| *name == Path::new(ALL));
        let mut runs = if all.is_empty() { Vec::new() } else { known.clone() };
        for name in BTreeSet::from_iter(others) {
            let run = named::open(name)?;
            // A project's baseline may have only its own programs, on another version of the library.
            let is_measurable =
                project.platform(&run.platform).is_ok_and(|it| it.apis.contains(&Api::Mpi));
            let advice = is_measurable.then(|| {
                format!(
                    "\nmeasure it with `misfire run --platform {} --filter 'mpi/*' --out run.json`, and name that file",
                    run.platform
                )
            });
            let (name, advice) = (name.display(), advice.unwrap_or_default());
            ensure!(run.has_run(Api::Mpi), "no MPI scenario has run on {name}{advice}");
            runs.push(run);
        }
        let bugs = KnownBugs::load(project)?;
        Ok(Targets::new(runs, &known, bugs.by_scenario()?, bugs.histories))
    }

    fn new(
        runs: Vec<RunManifest>,
        known: &[RunManifest],
        bugs: Bugs,
        histories: Vec<History>,
    ) -> Self {
        let failing = BTreeSet::from_iter(runs.iter().flat_map(failing_on).map(|it| &it.id));
        let watch = |trigger: Trigger, needs_fault: bool| Watch { trigger, needs_fault };
        let mut watched = Vec::new();
        for scenario in on_one_host() {
            let needs_fault = !failing.contains(&scenario.id);
            let is_telling = !needs_fault
                || matches!(scenario.intent, Intent::Erroneous(_))
                    && runs.iter().any(|run| works(run, scenario).is_some());
            let trigger = scenario.trigger.clone().filter(|_| is_telling);
            watched.extend(trigger.map(|it| (watch(it, needs_fault), Concern::Scenario(scenario))));
        }
        for limit in LIMITS {
            let triggers = limit.triggers(runs.iter()).into_iter();
            watched.extend(triggers.map(|it| (watch(it, false), Concern::Limit(limit))));
        }
        let runs = BTreeMap::from_iter(labels(&runs).into_iter().zip(runs));
        let coverage = Coverage::of(&runs, known, &failing);
        Targets { runs, bugs, histories, watched, coverage }
    }

    pub fn watches(&self) -> Vec<Watch> {
        self.watched.iter().map(|(watch, _)| watch.clone()).collect()
    }

    /// Makes a finding of each suspect that fails on a target, or adds to the one that it has.
    pub fn judge(&self, outcome: &mut Outcome) {
        for Suspect { cause, peak, finding, is_allowed, .. } in
            std::mem::take(&mut outcome.suspects)
        {
            let (needs_fault, concern) = match cause {
                Cause::Watch(index) => (self.watched[index].0.needs_fault, self.watched[index].1),
                Cause::Buffering => (false, Concern::Limit(&BUFFERING)),
            };
            let prediction = match concern {
                Concern::Scenario(scenario) => Some(self.in_scenario(scenario)),
                Concern::Limit(limit) => self.past_limit(limit, peak),
            };
            let Some(prediction) = prediction else { continue };
            let function =
                finding.groups[0].did.split(['(', ',']).next().unwrap_or_default().to_owned();
            let is_same_call = |other: &Finding| {
                let mut groups = other.groups.iter().filter(|it| it.did.contains(&function));
                groups.any(|it| it.location == finding.groups[0].location)
            };
            if let Some(error) = outcome.errors.iter_mut().find(|it| is_same_call(it)) {
                let is_new = error.predictions.iter().all(|it| it.scenario != prediction.scenario);
                error.predictions.extend(is_new.then_some(prediction));
            } else if is_allowed {
                outcome.allowed += usize::from(!needs_fault);
            } else if !needs_fault {
                let is_superseded = |it: &Finding| {
                    cause == Cause::Buffering && it.kind == Kind::NeedsBuffering && is_same_call(it)
                };
                outcome.warnings.retain(|it| !is_superseded(it));
                let summary = format!("{function} is not portable: {}", prediction.description);
                outcome.errors.push(Finding { summary, predictions: vec![prediction], ..finding });
            }
        }
    }

    fn in_scenario(&self, scenario: &Scenario) -> Prediction {
        let results = self.runs.iter().map(|(name, run)| (name, run.results.get(&scenario.id)));
        let lacked = results.clone().find_map(|(_, result)| result?.lacked());
        let told = results.map(|(name, result)| {
            let lacks =
                result.and_then(|it| it.lacked()).map(|name| format!("the library lacks {name}"));
            (name.clone(), lacks.or(result.map(|it| it.told())).unwrap_or(UNMEASURED.to_owned()))
        });
        let bugs = self.bugs.get(&*scenario.id).into_iter().flatten();
        let failing = self.runs.values().filter(|run| works(run, scenario) == Some(false));
        let seen = bugs.clone().filter(|bug| {
            failing.clone().any(|run| match Release::parts_of(&run.platform) {
                Some((package, _)) => lacked.is_none() && bug.concerns(package),
                None => bug.platforms.contains(&run.platform),
            })
        });
        let histories = self.histories.iter().filter(|history| {
            let versions = failing.clone().filter_map(|run| run.libraries.get("mpi"));
            versions.into_iter().any(|library| is_of(&history.package, &library.version))
        });
        let spans = histories.flat_map(|history| {
            history.spans(|it| it.result(&scenario.id).works(&scenario.id).map(|works| !works))
        });
        let is_control = scenario.trigger.as_ref().is_some_and(|it| it.conditions.is_empty());
        let without = lacked.filter(|_| is_control).map(|name| match name.strip_suffix("_c") {
            Some(plain) => {
                format!("call {plain}, with a derived datatype where a count outgrows an int")
            }
            None => format!("fall back on older calls where MPI_VERSION is too low for {name}"),
        });
        let usual = (!matches!(scenario.intent, Intent::Erroneous(_)))
            .then(|| format!("none is known; `misfire repro '{}'` shows the failure", scenario.id));
        Prediction {
            scenario: scenario.id.clone(),
            description: match (is_control, lacked) {
                (true, Some(_)) => "not every library has it".to_owned(),
                (true, None) => "it fails even with plain arguments".to_owned(),
                (false, _) => scenario.description.clone(),
            },
            targets: told.collect(),
            known_bugs: seen
                .clone()
                .map(|bug| KnownBug { title: bug.title.clone(), upstream: bug.upstream.clone() })
                .collect(),
            releases: spans.map(|span| span.to_string()).collect(),
            workaround: without
                .or(seen.chain(bugs).find_map(|bug| bug.workaround.clone()))
                .or(usual),
        }
    }

    fn past_limit(&self, limit: &Limit, value: i64) -> Option<Prediction> {
        self.runs.values().find_map(|run| limit.refusal(run, value))?;
        let told = |run: &RunManifest| {
            let otherwise = limit.figure(run).map_or(UNMEASURED, |_| "within the measured limit");
            limit.refusal(run, value).unwrap_or(otherwise.to_owned())
        };
        Some(Prediction {
            scenario: limit.scenario.to_owned(),
            description: (limit.needed)(value),
            targets: self.runs.iter().map(|(name, run)| (name.clone(), told(run))).collect(),
            known_bugs: Vec::new(),
            releases: Vec::new(),
            workaround: Some(limit.workaround.to_owned()),
        })
    }
}
