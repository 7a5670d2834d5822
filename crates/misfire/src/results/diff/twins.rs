//! Pairs a CUDA run's scenarios with their twins in a HIP run, to answer the porting question.

use std::collections::{BTreeMap, BTreeSet};

use misfire_catalog::hipify;

use crate::model::manifest::RunManifest;

/// What side A and side B call each scenario that either has.
pub fn pairs(a: &RunManifest, b: &RunManifest) -> BTreeSet<[String; 2]> {
    if is_only_of(a, "cuda/", "hip/") && is_only_of(b, "hip/", "cuda/") {
        paired(a, b)
    } else if is_only_of(a, "hip/", "cuda/") && is_only_of(b, "cuda/", "hip/") {
        paired(b, a).into_iter().map(|[cuda, hip]| [hip, cuda]).collect()
    } else {
        a.results.keys().chain(b.results.keys()).map(|id| [id.clone(), id.clone()]).collect()
    }
}

/// Each of CUDA's ids whose HIP twin is there too, with that twin.
pub fn among<'a>(ids: &BTreeSet<&'a String>) -> BTreeMap<&'a String, &'a String> {
    let of_cuda = ids.iter().filter(|id| id.starts_with("cuda/"));
    of_cuda.filter_map(|id| Some((*id, *ids.get(&hipify(id))?))).collect()
}

/// A run on someone's image or host tries every API, so its libraries say which it has.
fn is_only_of(run: &RunManifest, api: &str, other: &str) -> bool {
    let has_ids = |api: &str| run.results.keys().any(|id| id.starts_with(api));
    let loaded =
        |api: &str| run.libraries.keys().any(|name| name.starts_with(api.trim_end_matches('/')));
    has_ids(api) && (!has_ids(other) || loaded(api) && !loaded(other))
}

fn paired(cuda: &RunManifest, hip: &RunManifest) -> BTreeSet<[String; 2]> {
    let known = misfire_catalog::scenarios().iter().map(|scenario| &scenario.id);
    let originals = known.chain(cuda.results.keys()).filter(|id| id.starts_with("cuda/"));
    let originals = BTreeMap::from_iter(originals.map(|id| (hipify(id), id)));
    // What each says about the API that it lacks is only that it lacks it.
    let of_cuda = cuda.results.keys().filter(|id| !id.starts_with("hip/"));
    let of_hip = hip.results.keys().filter(|id| !id.starts_with("cuda/"));
    let twin = |id: &String| if id.starts_with("cuda/") { hipify(id) } else { id.clone() };
    let original = |id: &String| originals.get(id).map_or(id.clone(), |id| (*id).clone());
    of_cuda
        .map(|id| [id.clone(), twin(id)])
        .chain(of_hip.map(|id| [original(id), id.clone()]))
        .collect()
}
