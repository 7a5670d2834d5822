//! Every scenario, as data: an id, a description, an intent and a script of a few C statements.
//! Nothing here does IO or touches MPI or a GPU. `CONTRIBUTING.md` shows how to add one.

mod area;
mod argument;
mod call;
mod device;
mod mpi;
mod twin;
mod verdict;

use std::sync::LazyLock;

pub use area::names_in;
use misfire_protocol::{Api, HostFault, Start};
pub use twin::hipify;
pub use verdict::{Intent, Verdict};

#[derive(Clone, Debug)]
pub struct Scenario {
    /// `<api>/<area>/<Function>/<fault>`. It never changes once released.
    pub id: String,
    pub api: Api,
    pub description: String,
    pub intent: Intent,
    pub start: Start,
    /// Whether chance decides which rank dies first, so that only the job's fate is recorded.
    pub ranks_race: bool,
    /// Whether it is skipped where the API finds no GPU.
    pub needs_gpu: bool,
    /// Whether its ranks disagree on a collective, so that it is also run under the checker.
    pub is_mismatch: bool,
    /// Set if its ranks are on two hosts.
    pub host_fault: Option<HostFault>,
    pub script: String,
}

/// How the ids of users' own programs begin.
pub const OWN: &str = "own/";

/// The function that the scenario `id` is about.
pub fn function_of(id: &str) -> Option<&str> {
    id.split('/').nth(2)
}

/// What the scenario `id` intends. One that this catalog lacks is judged by its name.
pub fn intent_of(id: &str) -> Intent {
    let fault = id.splitn(4, '/').nth(3).unwrap_or_default();
    let by_name = match fault.split(',').next() {
        Some("valid") => Intent::Legal,
        _ if id.starts_with(OWN) => Intent::Legal,
        _ => Intent::Erroneous(""),
    };
    find(id).map_or(by_name, |scenario| scenario.intent)
}

/// All scenarios, sorted by id.
pub fn scenarios() -> &'static [Scenario] {
    static ALL: LazyLock<Vec<Scenario>> = LazyLock::new(|| {
        let mpi = mpi::areas().into_iter().flat_map(area::Area::into_scenarios);
        let mut all: Vec<Scenario> = mpi.chain(device::scenarios()).collect();
        all.iter_mut().for_each(|scenario| {
            scenario.is_mismatch |= mpi::OTHER_MISMATCHES.contains(&&*scenario.id)
        });
        all.sort_by(|a, b| a.id.cmp(&b.id));
        all
    });
    &ALL
}

pub fn find(id: &str) -> Option<&'static Scenario> {
    let all = scenarios();
    all.binary_search_by(|scenario| scenario.id.as_str().cmp(id)).ok().map(|index| &all[index])
}
