//! How a run departs from its platform's baseline.

use std::fmt;

use anyhow::Result;

use crate::baseline::Baseline;
use crate::diff::{Difference, differences};
use crate::manifest::RunManifest;
use crate::text::{count, plain, shell_line};

/// More than this many are a new baseline or a new library, and the list would only scroll away.
const MOST_SHOWN: usize = 40;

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

    /// A new version alone is no change.
    pub fn is_empty(&self) -> bool {
        self.outcomes.is_empty()
    }
}

impl fmt::Display for Changes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Changes { platform, arch, outcomes, versions } = self;
        writeln!(f, "{platform} ({arch}): {} changed", count(outcomes.len(), "outcome"))?;
        for version in versions.iter().filter(|version| version.both().is_some()) {
            writeln!(f, "  with {version}")?;
        }
        for Difference { name, a, b } in outcomes.iter().take(MOST_SHOWN) {
            writeln!(f, "  {}", plain(name))?;
            writeln!(f, "    was    {}", plain(a.as_deref().unwrap_or("(not in the snapshot)")))?;
            writeln!(f, "    now    {}", plain(b.as_deref().unwrap_or("(no longer a scenario)")))?;
            if b.is_some() {
                let words = [
                    "cargo",
                    "xtask",
                    "ci",
                    "--arch",
                    arch,
                    "--platform",
                    platform,
                    "--filter",
                    name,
                ];
                writeln!(f, "    rerun  {}", plain(&shell_line(words)))?;
            }
        }
        if outcomes.len() > MOST_SHOWN {
            writeln!(f, "  and {} more", outcomes.len() - MOST_SHOWN)?;
        }
        Ok(())
    }
}
