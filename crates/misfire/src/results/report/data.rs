//! What the report's script is given. `templates/report.js` has the same types.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use misfire_catalog::{Catalog, Verdict, hipify};
use misfire_protocol::Outcome;
use serde::Serialize;

use crate::inputs::known_bugs::{Bug, Bugs};
use crate::model::manifest::{RunManifest, ScenarioResult, UNMEASURED, labels};
use crate::results::diff::twins;
use crate::results::explain::section_of;
use crate::results::repro::{self, Sighting};
use crate::util::text::{self, plain};

/// A place in [`Data::texts`]. Most outcomes, messages and lines of C come up many times.
type Text = usize;

#[derive(Default, Serialize)]
pub struct Data {
    version: &'static str,
    texts: IndexSet<String>,
    results: IndexSet<Cell>,
    verdicts: Vec<(String, String)>,
    platforms: Vec<Column>,
    scenarios: Vec<Line>,
}

#[derive(Serialize)]
struct Column {
    label: String,
    facts: Vec<String>,
    /// The command that reruns a scenario, up to its filter.
    rerun: String,
}

#[derive(Serialize)]
struct Line {
    id: String,
    description: Text,
    filter: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    section: Option<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    bugs: Vec<Told>,
    /// For each platform, a place in [`Data::results`].
    cells: Vec<Option<usize>>,
    reproducer: Vec<Text>,
    /// The same scenario in HIP, or in CUDA.
    #[serde(skip_serializing_if = "Option::is_none")]
    twin: Option<String>,
}

#[derive(Serialize)]
struct Told {
    #[serde(flatten)]
    bug: Bug,
    releases: Vec<String>,
}

impl Told {
    fn of(bug: &Bug) -> Self {
        let releases = bug.history.iter().map(ToString::to_string).collect();
        Told { bug: Bug { history: Vec::new(), ..bug.clone() }, releases }
    }
}

#[derive(PartialEq, Eq, Hash, Serialize)]
struct Cell {
    outcome: Text,
    /// The outcome in HIP's words, so that twins can be compared.
    gist: Text,
    verdict: String,
    /// Each rank's outcome, messages and output.
    ranks: Vec<[Text; 3]>,
    diagnosis: Text,
}

impl Data {
    pub fn of(runs: &[RunManifest], catalog: &Catalog, bugs: &Bugs) -> Self {
        let verdicts = Verdict::ALL.map(|verdict| (verdict.key(), verdict.to_string()));
        let verdicts =
            [(UNMEASURED.to_owned(), UNMEASURED.to_owned())].into_iter().chain(verdicts).collect();
        let platforms =
            labels(runs).into_iter().zip(runs).map(|(label, run)| column(label, run)).collect();
        let mut data = Data { version: crate::VERSION, verdicts, platforms, ..Data::default() };
        let ids = BTreeSet::from_iter(runs.iter().flat_map(|run| run.results.keys()));
        let twins =
            twins::among(&ids).into_iter().flat_map(|(cuda, hip)| [(cuda, hip), (hip, cuda)]);
        let twins = BTreeMap::from_iter(twins);
        for id in ids {
            let scenario = catalog.find(id);
            let sighting = |run: &RunManifest| {
                let version =
                    run.libraries.get("mpi").map_or(run.name(), |mpi| mpi.version.clone());
                let result = run.results.get(id).filter(|result| !result.is_unmeasured())?;
                Sighting::new(Some(&version), std::slice::from_ref(&result.outcome))
            };
            let sightings = Vec::from_iter(runs.iter().filter_map(sighting));
            let source =
                scenario.and_then(|found| repro::source(found, &sightings)).unwrap_or_default();
            let line = Line {
                id: plain(id),
                description: data.text(scenario.map_or("", |found| &found.description)),
                filter: text::filter_for(id),
                section: section_of(id),
                bugs: bugs.get(id.as_str()).into_iter().flatten().map(Told::of).collect(),
                cells: runs.iter().map(|run| Some(data.cell(id, run.results.get(id)?))).collect(),
                reproducer: source.lines().map(|line| data.text(line)).collect(),
                twin: twins.get(id).map(|twin| plain(twin)),
            };
            data.scenarios.push(line);
        }
        data
    }

    fn text(&mut self, text: &str) -> Text {
        self.texts.insert_full(Vec::from_iter(text.lines().map(plain)).join("\n")).0
    }

    fn cell(&mut self, id: &str, result: &ScenarioResult) -> usize {
        let outcome = Outcome::from_line(&result.outcome);
        let count = outcome.ranks().len().max(result.ranks.len()) * usize::from(result.has_run());
        let rank = |(number, own): (usize, &misfire_protocol::RankOutcome)| {
            let detail = result.ranks.get(number).cloned().unwrap_or_default();
            [own.to_string(), detail.messages.join("\n"), detail.output]
                .map(|text| self.text(&text))
        };
        let ranks = outcome.ranks().iter().cycle().take(count).enumerate().map(rank).collect();
        let verdict = match result.is_unmeasured() {
            true => UNMEASURED.to_owned(),
            false => result.judge(id).map(Verdict::key).unwrap_or_default(),
        };
        let diagnosis = self.text(result.diagnosis.as_deref().unwrap_or_default());
        let cell = Cell {
            outcome: self.text(&result.outcome),
            gist: self.text(&hipify(&result.outcome)),
            verdict,
            ranks,
            diagnosis,
        };
        self.results.insert_full(cell).0
    }
}

fn column(label: String, run: &RunManifest) -> Column {
    let libraries =
        run.libraries.iter().map(|(name, library)| format!("{name}: {}", library.version));
    let gpus = run.gpus.iter().map(|(api, model)| format!("{api} GPU: {model}"));
    let emulated = if run.emulated == Some(true) { " (emulated)" } else { "" };
    let system = run.system.iter().map(|name| format!("{name}, "));
    let machine = format!("{}{}{emulated}", String::from_iter(system), run.arch);
    let commit = run.commit.iter().filter(|_| run.recorded.is_some());
    let origin = run.hardware.iter().cloned().chain(commit.map(|id| format!("commit {id:.12}")));
    let target: &[&str] = match &run.image {
        None if run.platform == "host" => &["--host"],
        Some(image) if *image == run.platform => &["--image", image],
        _ => &["--platform", &run.platform],
    };
    Column {
        label,
        facts: libraries
            .chain(gpus)
            .chain([machine])
            .chain(origin)
            .map(|fact| plain(&fact))
            .collect(),
        rerun: text::rerun_start(target, &run.arch),
    }
}
