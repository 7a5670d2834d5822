//! What becomes of a fault: the rank stops at it, or notes it and goes on.

use std::sync::Mutex;

use misfire_protocol::check::{Kind, Note};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::agree::stop;
use crate::base::locked;
use crate::interpose::invocation::Invocation;
use crate::interpose::site::Place;
use crate::model::deed::Deed;
use crate::model::validity::{Checked, Fault};
use crate::status::{report, watchdog};
use crate::vet::{trials, watches};

type Seen = Mutex<FxHashSet<(Kind, Place)>>;

pub fn describe(deed: &Deed, Fault { kind, reason, others }: Fault) -> Note {
    let link = if kind == Kind::InvalidArgument { "is invalid: " } else { "" };
    let deeds = [(deed.to_string(), deed.place)].into_iter().chain(others);
    Note {
        kind,
        summary: format!("{} {link}{reason}", deed.function()),
        deeds: deeds.map(|(did, place)| (did, place.site())).collect(),
        count: None,
        needs_proof: false,
        stands_for: None,
    }
}

/// The program can go on.
#[cold]
pub fn note(deed: &Deed, fault: Fault) {
    note_once(deed.place, fault.kind, || describe(deed, fault));
}

/// It says whether this is the first of its kind at that place.
pub fn note_once(place: Place, kind: Kind, note: impl FnOnce() -> Note) -> bool {
    static NOTED: Seen = Mutex::new(FxHashSet::with_hasher(FxBuildHasher));
    let is_first = locked(&NOTED).insert((kind, place));
    publish(is_first.then(note));
    is_first
}

pub fn publish(notes: impl IntoIterator<Item = Note>) {
    let notes = Vec::from_iter(notes);
    if !notes.is_empty() {
        report::update(|status| status.notes.extend(notes));
        watchdog::publish();
    }
}

/// The library would abort, hang or crash. This returns only if the program has asked to handle
/// such errors itself, or the user allows the fault.
#[cold]
pub fn object(call: &Invocation, fault: Fault) {
    if !trials::begin(call, &fault, None) {
        object_regardless(call, fault);
    }
}

pub fn object_regardless(call: &Invocation, fault: Fault) {
    static PARDONED: Seen = Mutex::new(FxHashSet::with_hasher(FxBuildHasher));
    let deed = Deed::of(call);
    let key = (fault.kind, deed.place);
    if !locked(&PARDONED).contains(&key) {
        deed.learn_names();
        watches::look_at_fault(call);
        stop::object(deed.function(), describe(&deed, fault));
        locked(&PARDONED).insert(key);
    }
}

#[inline]
pub fn insist<T>(call: &Invocation, checked: Checked<T>) -> Option<T> {
    checked.map_err(|fault| object(call, fault)).ok()
}
