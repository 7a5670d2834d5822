//! The objects that the program has made: whether each still lives, and where it came from.
//!
//! A handle that is not here is taken on trust.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use misfire_functions::Kind;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::base::locked;
use crate::interpose::abi::{ABI, Handle};
use crate::interpose::invocation::Invocation;
use crate::interpose::site::Place;
use crate::model::validity::{Checked, Fault, require};

const FREED_KEPT: usize = 1 << 16;

/// Changes whenever a handle may have come to mean something else.
pub static GENERATION: AtomicU64 = AtomicU64::new(0);

/// A function, and where it was called.
pub type Origin = (&'static str, Place);

#[derive(Clone, Copy)]
pub struct Object {
    pub made: Origin,
    /// Whether a constructor made it, so that the program is the one to free it.
    pub is_owned: bool,
    pub is_committed: bool,
    /// Libraries hand out the same handle for each reference to an object.
    references: usize,
    freed: Option<Origin>,
}

struct Table {
    objects: FxHashMap<(Kind, Handle), Object>,
    frees: usize,
}

static TABLE: Mutex<Table> =
    Mutex::new(Table { objects: FxHashMap::with_hasher(FxBuildHasher), frees: 0 });

pub fn noun(kind: Kind) -> Option<&'static str> {
    match kind {
        Kind::Comm => Some("communicator"),
        Kind::Datatype => Some("datatype"),
        Kind::File => Some("file"),
        Kind::Group => Some("group"),
        Kind::Op => Some("op"),
        Kind::Win => Some("window"),
        Kind::Errhandler | Kind::Info | Kind::Message | Kind::Request | Kind::Session => None,
    }
}

fn is_followed(kind: Kind, handle: Handle) -> bool {
    noun(kind).is_some()
        && !handle.is_unset_or(ABI.null(kind).0)
        && !ABI.is_predefined(kind, handle)
}

fn find(kind: Kind, handle: Handle) -> Option<Object> {
    is_followed(kind, handle).then(|| locked(&TABLE).objects.get(&(kind, handle)).copied())?
}

pub fn add(kind: Kind, handle: Handle, made: Origin, is_owned: bool, is_committed: bool) {
    if is_followed(kind, handle) {
        let fresh = Object { made, is_owned, is_committed, references: 0, freed: None };
        let mut table = locked(&TABLE);
        let object = table.objects.entry((kind, handle)).or_insert(fresh);
        if object.references == 0 {
            *object = fresh;
        }
        object.references += 1;
    }
}

pub fn commit(datatype: Handle) {
    let mut table = locked(&TABLE);
    table.objects.entry((Kind::Datatype, datatype)).and_modify(|object| object.is_committed = true);
}

/// Nothing, unless the program is known to have made it.
pub fn is_live(kind: Kind, handle: Handle) -> Option<bool> {
    Some(find(kind, handle)?.freed.is_none())
}

pub fn is_committed(datatype: Handle) -> bool {
    find(Kind::Datatype, datatype).is_none_or(|object| object.is_committed)
}

/// Comes before the library frees the handle, which another thread may then be given. It says
/// whether there was a reference to give up.
pub fn release(kind: Kind, handle: Handle, by: Origin) -> bool {
    GENERATION.fetch_add(1, Relaxed);
    let Table { objects, frees } = &mut *locked(&TABLE);
    if *frees > FREED_KEPT.max(objects.len() / 2) {
        objects.retain(|_, object| object.references > 0);
        *frees = 0;
    }
    let object = objects.get_mut(&(kind, handle)).filter(|object| object.references > 0);
    let Some(object) = object else { return false };
    object.references -= 1;
    object.freed = (object.references == 0).then_some(by);
    *frees += 1;
    true
}

/// Undoes [`release`], for a call that has failed. The program has tried, so it is no leak.
pub fn restore(kind: Kind, handle: Handle) {
    if let Some(object) = locked(&TABLE).objects.get_mut(&(kind, handle)) {
        (object.references, object.freed, object.is_owned) = (object.references + 1, None, false);
    }
}

/// Whether it is a handle of which nothing is known, and which may be anything.
pub fn is_taken_on_trust(kind: Kind, handle: Handle) -> bool {
    is_followed(kind, handle) && find(kind, handle).is_none()
}

pub fn forget(kind: Kind, handle: Handle) {
    GENERATION.fetch_add(1, Relaxed);
    locked(&TABLE).objects.remove(&(kind, handle));
}

/// For a handle that may have been given to an object which the checker has not seen made.
pub fn trust_again(handle: Handle) {
    use Kind::*;
    for kind in [Comm, Datatype, File, Group, Op, Win] {
        if is_live(kind, handle) == Some(false) {
            forget(kind, handle);
        }
    }
}

/// `what` is how the message names it.
pub fn require_live(kind: Kind, handle: Handle, what: &str) -> Checked {
    let (null, name) = ABI.null(kind);
    require!(handle != null, "{what} is {name}");
    require!(!handle.is_unset_or(null), "{what} is null, and not a handle");
    require!(!ABI.is_foreign(kind, handle), "{what} is not an {}", kind.c_name());
    match find(kind, handle) {
        // A callback may be given an object that only the library still holds.
        Some(Object { made, freed: Some(freed), .. }) if !Invocation::is_nested() => {
            Err(Fault::from(format!("{what} has been freed"))
                .after(format!("freed it in {}", freed.0), freed.1)
                .after(format!("made it in {}", made.0), made.1))
        }
        _ => Ok(()),
    }
}

pub fn require_committed(datatype: Handle, what: &str) -> Checked {
    match find(Kind::Datatype, datatype).filter(|object| !object.is_committed) {
        Some(Object { made, .. }) => Err(Fault::from(format!("{what} has not been committed"))
            .after(format!("made it in {}", made.0), made.1)),
        None => Ok(()),
    }
}

/// Those that the program was to free, and has not.
pub fn leaked() -> Vec<(Kind, Origin)> {
    let Table { objects, .. } = &*locked(&TABLE);
    let left = objects.iter().filter(|(_, object)| object.is_owned && object.references > 0);
    left.map(|((kind, _), object)| (*kind, object.made)).collect()
}
