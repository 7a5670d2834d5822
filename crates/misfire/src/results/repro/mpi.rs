//! An MPI scenario as a C program.

use std::collections::BTreeSet;

use askama::Template;
use misfire_catalog::{Intent, Scenario, names_in};
use misfire_protocol::Start;
use misfire_script::as_function_body;

use super::{Heading, cleanup, helpers, shelter};

#[derive(Template)]
#[template(path = "repro/mpi.c.txt")]
struct Program<'a> {
    heading: Heading<'a>,
    scenario: &'a Scenario,
    names: BTreeSet<&'a str>,
    helpers: &'a [&'static str],
    body: &'a str,
    initialises: bool,
}

pub fn source(heading: Heading, scenario: &Scenario) -> Option<String> {
    let script = shelter::apply(&scenario.id, &scenario.script);
    let body = &as_function_body(&script, |call| call.function.starts_with("MPI_")).ok()?;
    let (helpers, initialises) = (&helpers::used_by(body), scenario.start != Start::Uninitialised);
    let names = names_in(body).chain((!initialises).then_some("getenv")).collect();
    Some(Program { heading, scenario, names, helpers, body, initialises }.to_string())
}

impl Program<'_> {
    fn uses(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    fn headers(&self) -> Vec<&str> {
        let of_helpers = self.helpers.iter().flat_map(|helper| names_in(helper));
        super::headers(&of_helpers.chain(self.names.iter().copied()).collect()).collect()
    }

    fn classes(&self) -> impl Iterator<Item = &&str> {
        self.heading.words.iter().filter(|name| name.starts_with("MPI_ERR_"))
    }

    /// Whether the script may make a call while MPI is not initialised, or no longer.
    fn leaves_mpi(&self) -> bool {
        !self.initialises || self.uses("MPI_Finalize")
    }

    /// There is no closing such an epoch without knowing what the other rank did.
    fn leaves_epoch(&self) -> bool {
        !self.scenario.is_whole && (self.uses("MPI_Win_post") || self.uses("MPI_Win_start"))
    }

    fn cleanup(&self) -> Vec<String> {
        let is_legal = self.scenario.intent == Intent::Legal;
        if self.scenario.is_whole { Vec::new() } else { cleanup::after(&self.names, is_legal) }
    }

    /// Whether headers from before MPI 4.1 may lack this error class.
    fn is_recent(&self, class: &str) -> bool {
        ["ERRHANDLER", "PROC_ABORTED", "SESSION", "VALUE_TOO_LARGE"]
            .iter()
            .any(|ending| class.ends_with(ending))
    }
}
