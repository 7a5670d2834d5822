//! This rank's state, gathered for the supervisor.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex};

use misfire_protocol::check::{Problem, Status, Trouble};

use crate::base::locked;
use crate::model::context;
use crate::model::record::Record;
use crate::status::{activity, open_requests};

pub static CHECKED: AtomicU64 = AtomicU64::new(0);
pub static UNCHECKED: AtomicU64 = AtomicU64::new(0);

/// The fields that seldom change.
static BASE: LazyLock<Mutex<Status>> = LazyLock::new(Mutex::default);
static TROUBLED: Mutex<Option<Arc<Record>>> = Mutex::new(None);
/// Set if several threads may call MPI: those that the library and the checker started.
static HELPER_THREADS: Mutex<Option<BTreeSet<String>>> = Mutex::new(None);

pub fn update<T>(change: impl FnOnce(&mut Status) -> T) -> T {
    change(&mut locked(&BASE))
}

/// Only the first counts.
pub fn set_trouble(record: &Arc<Record>, problem: Problem) {
    update(|status| {
        locked(&TROUBLED).get_or_insert(record.clone());
        status.trouble.get_or_insert(Trouble { collective: record.collective, problem });
    });
}

pub fn threads() -> BTreeSet<String> {
    let entries = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name().display().to_string()).collect()
}

pub fn allow_threads(helpers: BTreeSet<String>) {
    *locked(&HELPER_THREADS) = Some(helpers);
}

/// The counts are read after the activities, so they can only understate how stuck a rank is.
pub fn gather() -> Status {
    let progress = activity::PROGRESS.load(Relaxed);
    let threaded = locked(&HELPER_THREADS)
        .as_ref()
        .is_some_and(|helpers| threads().difference(helpers).count() != 1);
    let base = update(|status| status.clone());
    let activities = activity::all();
    let entered = context::entered();
    let (open, recent) = open_requests::records();
    let current = activities
        .iter()
        .filter_map(|activity| activity.record.clone())
        .chain(locked(&TROUBLED).clone());
    let marked = recent
        .into_iter()
        .map(|record| (record, false))
        .chain(current.chain(open).map(|record| (record, true)));
    let records =
        BTreeMap::from_iter(marked.map(|(record, open)| (record.collective, (record, open))));
    let contexts = BTreeMap::from_iter(
        records.values().map(|(record, _)| (record.collective.context, &record.context)),
    );
    Status {
        checked: CHECKED.load(Relaxed),
        unchecked: UNCHECKED.load(Relaxed),
        progress,
        threaded,
        inside: activities.iter().map(activity::Activity::published).collect(),
        calls: records.values().map(|(record, open)| record.published(*open)).collect(),
        contexts: contexts.values().map(|context| context.published()).collect(),
        entered,
        ..base
    }
}
