//! Chooses scenarios by id.

use std::str::FromStr;

use anyhow::{Result, ensure};
use globset::{Glob, GlobMatcher};
use misfire_catalog::Scenario;

/// A glob in which `*` also matches `/`.
#[derive(Clone, Debug)]
pub struct Filter(GlobMatcher);

impl Filter {
    pub fn matches(&self, id: &str) -> bool {
        self.0.is_match(id)
    }

    pub fn as_str(&self) -> &str {
        self.0.glob().glob()
    }

    /// Matching nothing is an error, so that a mistyped filter can never pass.
    pub fn scenarios(&self) -> Result<Vec<&'static Scenario>> {
        let all = misfire_catalog::scenarios().iter();
        let matching: Vec<_> = all.filter(|scenario| self.matches(&scenario.id)).collect();
        ensure!(
            !matching.is_empty(),
            "no scenario matches `{}`\na filter matches whole ids, as in '*/MPI_Bcast/*'; \
             `misfire list` shows them all",
            self.as_str()
        );
        Ok(matching)
    }
}

impl Default for Filter {
    fn default() -> Self {
        "*".parse().expect("a valid glob")
    }
}

impl FromStr for Filter {
    type Err = globset::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Filter(Glob::new(text)?.compile_matcher()))
    }
}
