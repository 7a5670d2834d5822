//! Pairs a CUDA run's scenarios with their twins in a HIP run, to answer the porting question.

use std::collections::BTreeMap;

use misfire_catalog::{Verdict, hipify};

use super::Judged;
use crate::manifest::{RunManifest, ScenarioResult};

type Outcomes = BTreeMap<String, Judged>;

/// Each run's outcomes by id, with twins under one name if one run is of CUDA and the other of HIP.
pub fn outcomes(a: &RunManifest, b: &RunManifest) -> [Outcomes; 2] {
    match (is_only_of(a, "cuda/", "hip/"), is_only_of(b, "cuda/", "hip/")) {
        (true, false) if is_only_of(b, "hip/", "cuda/") => paired(a, b),
        (false, true) if is_only_of(a, "hip/", "cuda/") => {
            let [cuda, hip] = paired(b, a);
            [hip, cuda]
        }
        _ => [a, b].map(unpaired),
    }
}

/// A run on someone's image or host tries every API, so its libraries say which it has.
fn is_only_of(run: &RunManifest, api: &str, other: &str) -> bool {
    let has_ids = |api: &str| run.results.keys().any(|id| id.starts_with(api));
    let loaded =
        |api: &str| run.libraries.keys().any(|name| name.starts_with(api.trim_end_matches('/')));
    has_ids(api) && (!has_ids(other) || loaded(api) && !loaded(other))
}

fn unpaired(run: &RunManifest) -> Outcomes {
    let judged = |(id, result): (&String, &ScenarioResult)| {
        let (outcome, varies_among) = (result.outcome.clone(), result.varies_among.clone());
        (id.clone(), Judged { outcome, verdict: result.judge(id), varies_among })
    };
    run.results.iter().map(judged).collect()
}

fn paired(cuda: &RunManifest, hip: &RunManifest) -> [Outcomes; 2] {
    let (mut of_cuda, mut of_hip) = (unpaired(cuda), unpaired(hip));
    // What each says about the API that it lacks is only that it lacks it.
    of_cuda.retain(|id, _| !id.starts_with("hip/"));
    of_hip.retain(|id, _| !id.starts_with("cuda/"));
    for id in cuda.results.keys().filter(|id| id.starts_with("cuda/")) {
        let twin_id = hipify(id);
        let Some(twin) = of_hip.remove(&twin_id) else { continue };
        let own = of_cuda.remove(id).expect("it came from the same results");
        if [&own, &twin].iter().any(|side| side.verdict != Some(Verdict::Skipped)) {
            let alike = hipify(&own.outcome) == hipify(&twin.outcome);
            let name = format!("{id} = {twin_id}");
            of_cuda.insert(name.clone(), if alike { twin.clone() } else { own });
            of_hip.insert(name, twin);
        }
    }
    [of_cuda, of_hip]
}
