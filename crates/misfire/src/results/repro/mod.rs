//! Standalone programs, made of the same script and helpers that the probe runs.

mod cleanup;
mod device;
pub(crate) mod helpers;
mod mpi;
mod shelter;
mod verbatim;

use std::collections::BTreeSet;

use misfire_catalog::{Intent, Scenario, names_in};
use misfire_protocol::{Api, Settings};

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

/// What a reproducer's first comment says.
struct Heading<'a> {
    id: &'a str,
    description: String,
    /// What goes before the launcher, as a shell reads it.
    settings: String,
    sightings: BTreeSet<String>,
    /// The words of the errors that fit, and of the outcomes that were seen.
    words: BTreeSet<&'a str>,
}

/// The source of the scenario's reproducer, if it has one.
pub fn source(scenario: &Scenario, sightings: &[Sighting]) -> Option<String> {
    let usual = if let Intent::Erroneous(classes) = scenario.intent { classes } else { "" };
    let seen = sightings.iter().flat_map(|sighting| names_in(&sighting.outcome));
    let width = sightings.iter().map(|sighting| sighting.library.len()).max().unwrap_or_default();
    let row = |Sighting { library, outcome }: &Sighting| format!("{library:width$}  {outcome}");
    let heading = Heading {
        id: &scenario.id,
        description: in_comment(&scenario.description),
        settings: in_comment(&as_assignments(&scenario.settings)),
        sightings: sightings.iter().map(|sighting| in_comment(&row(sighting))).collect(),
        words: names_in(usual).chain(seen).collect(),
    };
    let program = match scenario.api {
        _ if !exists_for(scenario) => None,
        Api::Mpi if scenario.is_fortran => Some(verbatim::fortran(heading, scenario)),
        Api::Mpi => mpi::source(heading, scenario),
        Api::Sycl => Some(verbatim::sycl(heading, scenario)),
        Api::Cuda | Api::Hip | Api::Opencl => device::source(heading, scenario),
    };
    program.map(|text| text + "\n")
}

/// As they go before a command in a shell, each with a space after it.
pub fn as_assignments(settings: &Settings) -> String {
    let quoted = |value: &str| shlex::try_quote(value).unwrap_or_default().into_owned();
    settings.iter().map(|(name, value)| format!("{name}={} ", quoted(value))).collect()
}

/// Losing a host takes more than a program, and the loader and cudarc are not called from C.
pub fn exists_for(scenario: &Scenario) -> bool {
    let is_probes_own = |name: &str| name == "load_library" || name.contains("_safe_");
    scenario.host_fault.is_none()
        && (scenario.api == Api::Mpi || !names_in(&scenario.script).any(is_probes_own))
}

/// The C library's headers that a program with these names needs, besides `stdio.h`.
fn headers(names: &BTreeSet<&str>) -> impl Iterator<Item = &'static str> {
    const NAMES: [(&str, &str); 9] = [
        ("fcntl.h", "open"),
        ("limits.h", "INT_MAX INT_MIN UINT_MAX LONG_MAX"),
        ("omp.h", "THREADS"),
        ("signal.h", "raise SIGKILL SIGSEGV"),
        ("stdint.h", "int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t"),
        ("stdlib.h", "abort calloc exit free getenv malloc SKIP"),
        ("string.h", "memcmp memcpy memset strcmp strcpy strlen strncmp"),
        ("sys/mman.h", "mmap munmap"),
        ("unistd.h", "usleep ftruncate access close"),
    ];
    let needed = NAMES.into_iter().filter(|(_, own)| own.split(' ').any(|it| names.contains(it)));
    needed.map(|(header, _)| header)
}

fn in_comment(text: &str) -> String {
    plain(text).replace("*/", "* /").replace("/*", "/ *")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_scenario_that_a_program_can_show_has_a_short_reproducer() {
        for scenario in misfire_catalog::scenarios() {
            let lines = source(scenario, &[]).map(|program| program.lines().count());
            let is_beyond = ["/hosts/", "/dlopen/", "::", "/compile_ptx/"]
                .iter()
                .any(|it| scenario.api != Api::Sycl && scenario.id.contains(it));
            assert_eq!(lines.is_none(), is_beyond, "{}", scenario.id);
            assert!(lines < Some(140), "{} has {lines:?} lines", scenario.id);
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
