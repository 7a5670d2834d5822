//! What a platform leaves out where its CPU is emulated.

use std::num::NonZeroU32;

use misfire_protocol::{Case, Job};
use serde::Deserialize;

use super::Platform;
use crate::model::filter::{Filter, Partition};

/// Which of a platform's scenarios an emulated run leaves out.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Emulation {
    /// Of the scenarios that need a launch to themselves, one in this many is run.
    one_in: Option<NonZeroU32>,
    /// A filter for those that are never run.
    without: Option<Filter>,
}

impl Emulation {
    /// `is_cheap` is for a scenario that needs no launch of its own.
    pub fn leaves_out(&self, id: &str, is_cheap: bool) -> bool {
        let sample = Partition { number: 1, count: self.one_in.map_or(1, NonZeroU32::get) };
        // Salted, or the sample would all be in the first shard.
        !is_cheap && !sample.holds(&format!("emulated {id}"))
            || self.without.as_ref().is_some_and(|without| without.matches(id))
    }
}

/// Takes the cases outside the platform's subset out of `job`, and returns them.
pub fn thin(job: &mut Job, platform: &Platform) -> Vec<Case> {
    let Some(subset) = &platform.emulation else { return Vec::new() };
    let is_out =
        |case: &mut Case| subset.leaves_out(&case.id, case.is_harmless() || case.needs_gpu);
    job.cases.extract_if(.., is_out).collect()
}
