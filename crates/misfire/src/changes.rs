//! How a run departs from its platform's baseline.

use std::fmt;

use anyhow::Result;

use crate::baseline::Baseline;
use crate::diff::{Difference, differences};
use crate::manifest::RunManifest;
use crate::sources;
use crate::text::{count, filter_for, plain, shell_line};

/// More than this many are a new baseline or a new library, and the list would only scroll away.
const MOST_SHOWN: usize = 40;
const NEW: &str = "(not in the snapshot)";
const GONE: &str = "(no longer a scenario)";

pub struct Changes {
    platform: String,
    arch: String,
    outcomes: Vec<Difference>,
    versions: Vec<Difference>,
}

impl Changes {
    pub fn new(baseline: &Baseline, manifest: &RunManifest) -> Result<Self> {
        let now = baseline.updated_by(manifest)?;
        let mut outcomes = differences(&baseline.outcomes, &now.outcomes, String::clone);
        outcomes.sort_by_key(|difference| difference.both().is_none());
        Ok(Changes {
            platform: manifest.platform.clone(),
            arch: manifest.arch.clone(),
            outcomes,
            versions: differences(&baseline.versions, &now.versions, String::clone),
        })
    }

    pub fn count(&self) -> usize {
        self.outcomes.len()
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
