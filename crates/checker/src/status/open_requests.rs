//! The nonblocking collectives that are under way, by their requests.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::base::locked;
use crate::interpose::abi::{ABI, Handle};
use crate::model::record::Record;

/// A rank that has completed a call may yet be asked what it was.
const RECENT_KEPT: usize = 32;

struct Tracked {
    open: FxHashMap<Handle, Arc<Record>>,
    recent: VecDeque<Arc<Record>>,
}

static TRACKED: Mutex<Tracked> =
    Mutex::new(Tracked { open: FxHashMap::with_hasher(FxBuildHasher), recent: VecDeque::new() });

pub fn add(request: Handle, record: &Arc<Record>) {
    let Tracked { open, recent } = &mut *locked(&TRACKED);
    if !ABI.is_shared_request(request) {
        open.insert(request, record.clone());
    }
    recent.push_front(record.clone());
    recent.truncate(RECENT_KEPT);
}

/// The open ones among `requests`, each with its index.
pub fn among(requests: impl Iterator<Item = Handle>) -> Vec<(usize, Handle, Arc<Record>)> {
    let Tracked { open, .. } = &*locked(&TRACKED);
    let found = |(index, request)| Some((index, request, open.get(&request)?.clone()));
    requests.enumerate().filter_map(found).collect()
}

pub fn close(request: Handle, record: &Arc<Record>) {
    let Tracked { open, .. } = &mut *locked(&TRACKED);
    // Another thread may have been given the same handle since.
    if open.get(&request).is_some_and(|current| Arc::ptr_eq(current, record)) {
        open.remove(&request);
    }
}

/// Those that are open, and the latest.
pub fn records() -> (Vec<Arc<Record>>, Vec<Arc<Record>>) {
    let Tracked { open, recent } = &*locked(&TRACKED);
    (open.values().cloned().collect(), recent.iter().cloned().collect())
}
