//! The run manifest: everything that one run found. `docs/formats.md` describes the file.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use misfire_catalog::Verdict;
use misfire_protocol::{Library, RankDetail};
use serde::{Deserialize, Serialize};

use crate::filter::Filter;
use crate::{files, text};

pub const FORMAT: u64 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunManifest {
    pub format: u64,
    pub platform: String,
    pub arch: String,
    pub packages: BTreeMap<String, String>,
    pub results: BTreeMap<String, ScenarioResult>,
    #[serde(default)]
    pub libraries: BTreeMap<String, Library>,
    /// By API, the model of the GPU that its scenarios ran on.
    #[serde(default)]
    pub gpus: BTreeMap<String, String>,
    /// The version of misfire that wrote the file.
    pub misfire: Option<String>,
    pub image: Option<String>,
    pub filter: Option<String>,
    /// See [`crate::plan::Plan::fingerprint`].
    pub fingerprint: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScenarioResult {
    pub outcome: String,
    pub verdict: Option<Verdict>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ranks: Vec<RankDetail>,
}

impl RunManifest {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&files::read_text(path)?).with_context(|| {
            format!("{} is not a run manifest that this misfire reads", path.display())
        })
    }

    fn parse(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(expecting = "an object with a `format`")]
        struct Header {
            format: u64,
        }
        // First, because a newer format may differ in any other way.
        let Header { format } = serde_json::from_str(text)?;
        ensure!(format == FORMAT, "it has format {format}, and this misfire knows only {FORMAT}");
        Ok(serde_json::from_str(text)?)
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        // Going through `Value` sorts the keys.
        files::write_whole(path, &format!("{:#}\n", serde_json::to_value(self)?))
    }

    pub fn filter(&self) -> Result<Filter> {
        Ok(self.filter.as_deref().map(str::parse).transpose()?.unwrap_or_default())
    }

    /// "44 scenarios: 30 reported, 14 fatal".
    pub fn summary(&self) -> String {
        let mut verdicts: BTreeMap<Verdict, usize> = BTreeMap::new();
        for verdict in self.results.values().filter_map(|result| result.verdict) {
            *verdicts.entry(verdict).or_default() += 1;
        }
        let parts: Vec<String> =
            verdicts.iter().map(|(verdict, n)| format!("{n} {verdict}")).collect();
        format!("{}: {}", text::count(self.results.len(), "scenario"), parts.join(", "))
    }
}
