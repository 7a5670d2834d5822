//! Joins the triggers that a run fired with what their scenarios do on other platforms.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use misfire_catalog::{Intent, Scenario, function_of};
use misfire_diagnosis::{Cause, Finding, Kind, KnownBug, Outcome, Prediction, Suspect};
use misfire_protocol::Api;
use misfire_protocol::check::trigger::{Condition, Trigger, Watch};
use serde::Serialize;

use super::limits::{BUFFERING, LIMITS, Limit};
use crate::inputs::known_bugs::{Bugs, KnownBugs};
use crate::inputs::named;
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
    watched: Vec<(Watch, Concern)>,
    pub coverage: Coverage,
}

/// What a run with no `not-portable` finding says nothing about.
#[derive(Clone, Debug, Serialize)]
pub struct Coverage {
    pub names: Vec<String>,
    /// How many scenarios fail on a target, and work on some platform.
    pub differences: usize,
    pub without_trigger: Vec<&'static str>,
    /// By target: how many scenarios it has no outcome for, if any.
    pub unmeasured: BTreeMap<String, usize>,
    /// The targets that lack a figure for some limit.
    pub unmeasured_limits: Vec<String>,
}

fn works(run: &RunManifest, scenario: &Scenario) -> Option<bool> {
    run.results.get(&scenario.id)?.works(&scenario.id)
}

fn on_one_host() -> impl Iterator<Item = &'static Scenario> {
    misfire_catalog::scenarios().iter().filter(|it| it.api == Api::Mpi && it.host_fault.is_none())
}

/// The scenarios whose trigger, in any call, means that the call fails on `run`.
fn failing_on(run: &RunManifest) -> Vec<&'static Scenario> {
    let mut by_function: BTreeMap<_, Vec<&Scenario>> = BTreeMap::new();
    on_one_host().for_each(|it| by_function.entry(function_of(&it.id)).or_default().push(it));
    let conditions = |it: &'static Scenario| it.trigger.as_ref().map(|it| &it.conditions[..]);
    let mut found = Vec::new();
    for scenarios in by_function.into_values() {
        let fails = |it: &&Scenario| works(run, it) == Some(false);
        let is_legal = |it: &&&Scenario| !matches!(it.intent, Intent::Erroneous(_));
        // If a legal call works and the control does not, nothing says what tells them apart.
        let never_works = !scenarios.iter().filter(is_legal).any(|it| works(run, it) == Some(true));
        let failing = scenarios.iter().copied().filter(fails);
        match failing.clone().find(|it| never_works && conditions(it) == Some(&[])) {
            Some(control) => found.push(control),
            // Any other erroneous value may be in an argument that does not matter to the call.
            None => found.extend(failing.filter(|it| match (it.intent, conditions(it)) {
                (_, None | Some([])) => false,
                (Intent::Erroneous(_), only) => matches!(only, Some([(_, Condition::Equal(2..))])),
                _ => true,
            })),
        }
    }
    found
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
            ensure!(run.has_run(Api::Mpi), "no MPI scenario has run on {}", name.display());
            runs.push(run);
        }
        Ok(Targets::new(runs, &known, KnownBugs::load(project)?.by_scenario()?))
    }

    fn new(runs: Vec<RunManifest>, known: &[RunManifest], bugs: Bugs) -> Self {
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
        let differs = |it: &&Scenario| {
            runs.values().any(|run| works(run, it) == Some(false))
                && known.iter().chain(runs.values()).any(|run| works(run, it) == Some(true))
        };
        let is_told = |it: &Scenario| {
            let control = format!("{}/valid", it.id.rsplit_once('/').unwrap_or_default().0);
            let is_fault = matches!(it.intent, Intent::Erroneous(_)) && it.trigger.is_some();
            is_fault || failing.contains(&it.id) || failing.contains(&control)
        };
        let differences = Vec::from_iter(on_one_host().filter(differs));
        let gaps = |(name, run): (&String, &RunManifest)| {
            let is_gap =
                |it: &&Scenario| run.results.get(&it.id).is_none_or(|it| it.is_unmeasured());
            Some((name.clone(), on_one_host().filter(is_gap).count())).filter(|(_, gaps)| *gaps > 0)
        };
        let lacks_limit =
            |(_, run): &(_, &RunManifest)| LIMITS.iter().any(|it| it.figure(run).is_none());
        let coverage = Coverage {
            names: runs.keys().cloned().collect(),
            differences: differences.len(),
            without_trigger: differences
                .into_iter()
                .filter(|it| !is_told(it))
                .map(|it| &*it.id)
                .collect(),
            unmeasured: runs.iter().filter_map(gaps).collect(),
            unmeasured_limits: runs
                .iter()
                .filter(lacks_limit)
                .map(|(name, _)| name.clone())
                .collect(),
        };
        Targets { runs, bugs, watched, coverage }
    }

    pub fn watches(&self) -> Vec<Watch> {
        self.watched.iter().map(|(watch, _)| watch.clone()).collect()
    }

    /// Makes a finding of each suspect that fails on a target, or adds to the one that it has.
    pub fn judge(&self, outcome: &mut Outcome) {
        for Suspect { cause, peak, finding, is_allowed } in std::mem::take(&mut outcome.suspects) {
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
        let seen = bugs.clone().filter(|bug| {
            self.runs.values().any(|run| {
                bug.platforms.contains(&run.platform) && works(run, scenario) == Some(false)
            })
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
            workaround: Some(limit.workaround.to_owned()),
        })
    }
}

impl Coverage {
    pub fn lines(&self) -> Vec<String> {
        let mut lines = vec![format!(
            "  against {}: {} of {} known differences have no trigger",
            self.names.join(", "),
            self.without_trigger.len(),
            self.differences
        )];
        let limits = &self.unmeasured_limits;
        lines.extend(
            (!limits.is_empty()).then(|| format!("  unmeasured: limits on {}", limits.join(", "))),
        );
        let many = self
            .unmeasured
            .iter()
            .filter(|(name, gaps)| **gaps > LIMITS.len() || !limits.contains(name));
        lines.extend(
            many.map(|(name, gaps)| format!("  unmeasured: {gaps} of the scenarios on {name}")),
        );
        lines
    }
}
