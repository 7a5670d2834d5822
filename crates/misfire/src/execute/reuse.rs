//! Keeps results between runs, so that what cannot have changed is not run again.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use misfire_protocol::{Case, Inventory, Job, Observation};
use serde::{Deserialize, Serialize};

use crate::execute::plan::Plan;
use crate::machine::cache;
use crate::util::files;

/// In the cache.
pub const FOLDER: &str = "misfire-results";

/// The option of every command that may reuse results.
#[derive(Clone, Copy, Debug, Default, clap::Args)]
pub struct Freshness {
    /// Run every scenario, and reuse no earlier result
    #[arg(long, env = "MISFIRE_FRESH", value_parser = clap::builder::FalseyValueParser::new())]
    pub fresh: bool,
}

impl Freshness {
    pub const FRESH: Self = Freshness { fresh: true };
}

/// One stack's results, from runs with the same surroundings as this one.
pub(crate) struct Store {
    path: PathBuf,
    /// Of each scenario in this run: a hash of all that is particular to it.
    keys: BTreeMap<String, String>,
    contents: Contents,
}

#[derive(Default, Serialize, Deserialize)]
struct Contents {
    surroundings: String,
    inventory: Inventory,
    /// By scenario id, with its key.
    results: BTreeMap<String, (String, Observation)>,
}

impl Store {
    /// `name` tells stacks apart. `surroundings` is all else that a result may depend on, and
    /// results from other surroundings make way, so that the cache does not grow with each edit.
    pub fn open(name: &[&str], surroundings: &[&str], plan: &Plan, job: &Job) -> Result<Self> {
        let path = cache::folder()?.join(FOLDER).join(files::key(name));
        let settings = serde_json::to_string(&(&job.apis, &job.stack, &job.loads, job.slowness))?;
        let surroundings = files::key(surroundings.iter().chain([&settings.as_str()]));
        let stored = fs::read_to_string(&path).ok().and_then(|text| Contents::parse(&text));
        let contents = stored.filter(|stored| stored.surroundings == surroundings);
        let contents = contents.unwrap_or(Contents { surroundings, ..Contents::default() });
        Ok(Store { path, keys: keys(plan, job)?, contents })
    }

    /// Takes out of `job` whatever has a result here that `is_sound`, and returns those results.
    pub fn answer(
        &self,
        job: &mut Job,
        is_sound: impl Fn(&str, &Observation) -> bool,
    ) -> BTreeMap<String, Observation> {
        let current = self.contents.results.iter().filter(|(id, (key, observation))| {
            self.keys.get(*id) == Some(key) && is_sound(id, observation)
        });
        let found = BTreeMap::from_iter(current.map(|(id, (_, seen))| (id.clone(), seen.clone())));
        job.cases.retain(|case| !found.contains_key(&case.id));
        job.programs.retain(|program| !found.contains_key(&program.id));
        job.inventory = (!found.is_empty()).then(|| self.contents.inventory.clone());
        found
    }

    /// Each new result replaces the last, and one that is not sound leaves nothing in its place.
    pub fn update(
        mut self,
        inventory: &Inventory,
        observations: &BTreeMap<String, Observation>,
        is_sound: impl Fn(&str, &Observation) -> bool,
    ) -> Result<()> {
        self.contents.inventory = inventory.clone();
        for (id, observation) in observations {
            match self.keys.remove(id).filter(|_| is_sound(id, observation)) {
                Some(key) => self.contents.results.insert(id.clone(), (key, observation.clone())),
                None => self.contents.results.remove(id),
            };
        }
        files::write_whole(&self.path, &self.contents.text()?)
    }
}

fn keys(plan: &Plan, job: &Job) -> Result<BTreeMap<String, String>> {
    let mut keys = BTreeMap::new();
    for case in &job.cases {
        let case = Case { expected: Vec::new(), ..case.clone() };
        keys.insert(case.id.clone(), files::key([serde_json::to_vec(&case)?]));
    }
    for (program, own) in job.programs.iter().zip(&plan.programs) {
        keys.insert(own.id(), files::key([serde_json::to_vec(&(program, own))?]));
    }
    Ok(keys)
}

impl Contents {
    /// A hash of the rest, and then the rest.
    fn text(&self) -> Result<String> {
        let json = serde_json::to_string(self)?;
        Ok(format!("{}\n{json}", files::key([&json])))
    }

    fn parse(text: &str) -> Option<Self> {
        let (_, json) = text.split_once('\n').filter(|(hash, json)| *hash == files::key([json]))?;
        serde_json::from_str(json).ok()
    }
}

/// The host's kernel and CPU, which containers share. A CPU's clock and microcode are left out.
pub(crate) fn host() -> String {
    let read = |file: &str| fs::read_to_string(file).unwrap_or_default();
    let (cpus, kernel) = (read("/proc/cpuinfo"), read("/proc/version"));
    let first = cpus.lines().take_while(|line| !line.is_empty());
    let starts = ["vendor_id", "cpu family", "model", "flags", "Features", "CPU "];
    let model = first.filter(|line| starts.iter().any(|start| line.starts_with(start)));
    kernel + &String::from_iter(model)
}

#[cfg(test)]
mod tests {
    use misfire_protocol::Outcome;

    use super::*;
    use crate::execute::plan::Target;
    use crate::inputs::baseline::Baseline;

    #[test]
    fn an_edit_to_one_scenario_leaves_only_that_one_to_run() {
        let filter = "*/MPI_Barrier/*".parse().unwrap();
        let plan = Plan::new(Target::Host { gpu: false }, filter).unwrap();
        let mut job = plan.job(&Baseline::default(), false).unwrap();
        let seen = Observation::of(Outcome::from_line("success"));
        let results = keys(&plan, &job).unwrap().into_iter();
        let results = results.map(|(id, key)| (id, (key, seen.clone()))).collect();

        job.cases[1].script += " ";
        let edited = job.cases[1].id.clone();
        let contents = Contents { results, ..Contents::default() };
        let store = Store { path: PathBuf::new(), keys: keys(&plan, &job).unwrap(), contents };
        assert_eq!(store.answer(&mut job, |_, _| true).len(), plan.scenarios.len() - 1);
        assert_eq!(Vec::from_iter(job.cases.into_iter().map(|case| case.id)), [edited]);
    }

    #[test]
    fn a_file_that_is_cut_short_or_changed_in_any_byte_is_a_miss() {
        let result = ("key".to_owned(), Observation::of(Outcome::from_line("MPI_ERR_TAG")));
        let contents = Contents { results: [("id".into(), result)].into(), ..Contents::default() };
        let text = contents.text().unwrap();
        assert_eq!(Contents::parse(&text).unwrap().results["id"].0, "key");
        for at in 0..text.len() {
            let mut bytes = text.clone().into_bytes();
            bytes[at] ^= 1;
            assert!(Contents::parse(str::from_utf8(&bytes).unwrap()).is_none(), "{at}");
            assert!(Contents::parse(&text[..at]).is_none(), "{at}");
        }
    }
}
