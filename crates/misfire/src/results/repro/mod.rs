//! Standalone C programs, made of the same script and helpers that the probe runs.

mod cleanup;
mod helpers;
mod layout;
mod shelter;

use std::collections::BTreeSet;

use askama::Template;
use misfire_catalog::{Intent, Scenario, names_in};
use misfire_protocol::{Api, Start};

use crate::util::text::plain;

/// What one library did in the scenario.
pub struct Sighting {
    library: String,
    outcome: String,
}

impl Sighting {
    /// Nothing, if the library is unknown or has no outcome. Several are an unstable scenario's.
    pub fn new(version: Option<&String>, outcomes: &[String]) -> Option<Self> {
        // Open MPI's banner goes on to say who built it and when.
        let library = version?.split(", ").next()?.to_owned();
        (!outcomes.is_empty()).then(|| Sighting { library, outcome: outcomes.join(" or ") })
    }
}

#[derive(Template)]
#[template(path = "repro.c.txt")]
struct Program<'a> {
    id: &'a str,
    description: String,
    sightings: BTreeSet<String>,
    classes: BTreeSet<&'a str>,
    names: BTreeSet<&'a str>,
    helpers: Vec<&'static str>,
    body: String,
    ranks: usize,
    initialises: bool,
    is_legal: bool,
}

/// The source of the scenario's reproducer, if it has one.
pub fn source(scenario: &Scenario, sightings: &[Sighting]) -> Option<String> {
    let usual = if let Intent::Erroneous(classes) = scenario.intent { classes } else { "" };
    let seen = sightings.iter().flat_map(|sighting| names_in(&sighting.outcome));
    let width = sightings.iter().map(|sighting| sighting.library.len()).max().unwrap_or_default();
    let row = |Sighting { library, outcome }: &Sighting| format!("{library:width$}  {outcome}");
    let script = shelter::apply(&scenario.id, &scenario.script);
    let program = || Program {
        id: &scenario.id,
        description: in_comment(&scenario.description),
        sightings: sightings.iter().map(|sighting| in_comment(&row(sighting))).collect(),
        classes: names_in(usual).chain(seen).filter(|name| name.starts_with("MPI_ERR_")).collect(),
        names: names_in(&script).collect(),
        helpers: helpers::used_by(&scenario.script),
        body: layout::as_function_body(&script),
        ranks: scenario.ranks,
        is_legal: scenario.intent == Intent::Legal,
        initialises: scenario.start != Start::Uninitialised,
    };
    exists_for(scenario).then(|| format!("{}\n", program()))
}

/// Losing a host takes more than a program.
pub fn exists_for(scenario: &Scenario) -> bool {
    scenario.api == Api::Mpi && scenario.host_fault.is_none()
}

fn in_comment(text: &str) -> String {
    plain(text).replace("*/", "* /").replace("/*", "/ *")
}

impl Program<'_> {
    fn uses(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// Whether the script may make a call while MPI is not initialised, or no longer.
    fn leaves_mpi(&self) -> bool {
        !self.initialises || self.uses("MPI_Finalize")
    }

    /// There is no closing such an epoch without knowing what the other rank did.
    fn leaves_epoch(&self) -> bool {
        self.uses("MPI_Win_post") || self.uses("MPI_Win_start")
    }

    /// Whether headers from before MPI 4.1 may lack this error class.
    fn is_recent(&self, class: &str) -> bool {
        ["ERRHANDLER", "PROC_ABORTED", "SESSION", "VALUE_TOO_LARGE"]
            .iter()
            .any(|ending| class.ends_with(ending))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_mpi_scenario_has_a_short_reproducer_and_no_other_has_one() {
        for scenario in misfire_catalog::scenarios() {
            let lines = source(scenario, &[]).map(|program| program.lines().count());
            let is_local_mpi = scenario.id.starts_with("mpi/") && !scenario.id.contains("/hosts/");
            assert_eq!(lines.is_some(), is_local_mpi, "{}", scenario.id);
            assert!(lines < Some(120), "{} has {lines:?} lines", scenario.id);
        }
    }

    #[test]
    fn recorded_text_stays_inside_the_comment() {
        let sighting = Sighting { library: "*/ a".into(), outcome: "\n*/ MPI_ERR_TAG;b()".into() };
        let scenario = misfire_catalog::find("mpi/coll/MPI_Bcast/valid").unwrap();
        let program = source(scenario, &[sighting]).unwrap();
        let (comment, code) = program.split_once("*/").unwrap();
        assert!(comment.contains("b()") && !code.contains("b()"), "{program}");
        assert!(code.contains(r#"return "MPI_ERR_TAG""#), "{program}");
    }
}
