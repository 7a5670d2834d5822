//! How a run departs from its platform's baseline.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::Result;
use misfire_protocol::INCOMPLETE;

use crate::inputs::baseline::Baseline;
use crate::machine::exit::Exit;
use crate::machine::sources;
use crate::model::manifest::{RunManifest, UNMEASURED};
use crate::results::diff::{Difference, differences};
use crate::util::text::{count, filter_for, plain, shell_line};

/// More than this many are a new baseline or a new library, and the list would only scroll away.
const MOST_SHOWN: usize = 40;
const NEW: &str = "(not in the snapshot)";
const GONE: &str = "(no longer a scenario)";

pub struct Changes {
    platform: String,
    arch: String,
    outcomes: Vec<Difference>,
    versions: Vec<Difference>,
    as_predicted: usize,
    /// By id, for the checks that are incomplete and have not been accepted as such: why.
    incomplete: BTreeMap<String, String>,
}

impl Changes {
    pub fn new(baseline: &Baseline, manifest: &RunManifest) -> Result<Self> {
        let now = baseline.updated_by(manifest)?;
        let mut outcomes = differences(&baseline.outcomes, &now.outcomes, String::clone);
        outcomes.retain(|change| {
            [baseline, &now].iter().any(|side| side.measured(&change.name).is_some())
        });
        let is_first = |id: &&String| baseline.measured(id).is_none();
        let as_predicted = manifest.results.keys().filter(is_first).filter(|id| {
            now.measured(id)
                .is_some_and(|line| baseline.outcomes.get(*id).is_some_and(|was| was == line))
        });
        for Difference { name, a, .. } in &mut outcomes {
            if let Some(was) = a.as_mut().filter(|was| is_first(&&*name) && *was != UNMEASURED) {
                *was = format!("{UNMEASURED}; the nearest baseline has {was}");
            }
        }
        outcomes.sort_by_key(|difference| difference.both().is_none());
        let incomplete = manifest.results.iter().filter(|(id, result)| {
            result.outcome == INCOMPLETE && outcomes.iter().any(|change| change.name == **id)
        });
        let why = incomplete.map(|(id, it)| (id.clone(), it.diagnosis.clone().unwrap_or_default()));
        Ok(Changes {
            incomplete: why.collect(),
            platform: manifest.platform.clone(),
            arch: manifest.arch.clone(),
            outcomes,
            as_predicted: as_predicted.count(),
            versions: differences(&baseline.versions, &now.versions, String::clone),
        })
    }

    pub fn exit(&self) -> Exit {
        match () {
            () if !self.incomplete.is_empty() => Exit::Failed,
            () if self.is_empty() => Exit::Clean,
            () => Exit::Differs,
        }
    }

    pub fn count(&self) -> usize {
        self.outcomes.len()
    }

    /// How many scenarios ran here for the first time, and did as on the nearest baseline.
    pub fn as_predicted(&self) -> usize {
        self.as_predicted
    }

    /// Each scenario's id, what its outcome was, and what it is now.
    pub fn each(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        self.outcomes.iter().map(|Difference { name, a, b }| {
            (name.as_str(), a.as_deref().unwrap_or(NEW), b.as_deref().unwrap_or(GONE))
        })
    }

    pub fn new_versions(&self) -> impl Iterator<Item = &Difference> {
        self.versions.iter().filter(|version| version.both().is_some())
    }

    /// A new version alone is no change.
    pub fn is_empty(&self) -> bool {
        self.outcomes.is_empty()
    }
}

impl fmt::Display for Changes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Changes { platform, arch, outcomes, .. } = self;
        writeln!(f, "{platform} ({arch}): {} changed", count(outcomes.len(), "outcome"))?;
        self.new_versions().try_for_each(|version| writeln!(f, "  with {version}"))?;
        let ci = shell_line(sources::tool().split(' ').chain([
            "ci",
            "--arch",
            arch,
            "--platform",
            platform,
        ]));
        for (id, was, now) in self.each().take(MOST_SHOWN) {
            writeln!(f, "  {}\n    was    {}\n    now    {}", plain(id), plain(was), plain(now))?;
            if let Some(why) = self.incomplete.get(id).and_then(|why| why.lines().next()) {
                writeln!(f, "    why    {}", plain(why))?;
            }
            if now != GONE {
                writeln!(f, "    rerun  {} --filter {}", plain(&ci), filter_for(id))?;
            }
        }
        if outcomes.len() > MOST_SHOWN {
            writeln!(f, "  and {} more", outcomes.len() - MOST_SHOWN)?;
        }
        Ok(())
    }
}
