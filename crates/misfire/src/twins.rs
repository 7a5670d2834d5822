//! Pairs a CUDA run's scenarios with their twins in a HIP run, to answer the porting question.

use std::collections::BTreeMap;

use misfire_catalog::{Verdict, hipify};

use crate::manifest::{RunManifest, ScenarioResult};

type Outcomes = BTreeMap<String, String>;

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

fn ran(result: &ScenarioResult) -> bool {
    result.verdict != Some(Verdict::Skipped) && !result.outcome.starts_with("skipped")
}

/// A run on someone's image or host tries every API, so its libraries say which it has.
fn is_only_of(run: &RunManifest, api: &str, other: &str) -> bool {
    let has_ids = |api: &str| run.results.keys().any(|id| id.starts_with(api));
    let loaded =
        |api: &str| run.libraries.keys().any(|name| name.starts_with(api.trim_end_matches('/')));
    has_ids(api) && (!has_ids(other) || loaded(api) && !loaded(other))
}

fn unpaired(run: &RunManifest) -> Outcomes {
    run.results.iter().map(|(id, result)| (id.clone(), result.outcome.clone())).collect()
}

fn paired(cuda: &RunManifest, hip: &RunManifest) -> [Outcomes; 2] {
    let (mut of_cuda, mut of_hip) = (unpaired(cuda), unpaired(hip));
    // What each says about the API that it lacks is only that it lacks it.
    of_cuda.retain(|id, _| !id.starts_with("hip/"));
    of_hip.retain(|id, _| !id.starts_with("cuda/"));
    for (id, result) in cuda.results.iter().filter(|(id, _)| id.starts_with("cuda/")) {
        let twin_id = hipify(id);
        let Some(twin) = hip.results.get(&twin_id) else { continue };
        of_cuda.remove(id);
        of_hip.remove(&twin_id);
        if ran(result) || ran(twin) {
            let alike = hipify(&result.outcome) == hipify(&twin.outcome);
            let name = format!("{id} = {twin_id}");
            of_cuda.insert(name.clone(), if alike { twin } else { result }.outcome.clone());
            of_hip.insert(name, twin.outcome.clone());
        }
    }
    [of_cuda, of_hip]
}
