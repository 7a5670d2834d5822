//! Which MPI call each thread is in, and whether calls are still returning.

use std::ffi::c_int;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

use misfire_protocol::check::Inside;

use crate::base::locked;
use crate::interpose::invocation::Invocation;
use crate::interpose::site::Caller;
use crate::model::record::Record;

pub static PROGRESS: AtomicU64 = AtomicU64::new(0);
/// Tests that found nothing complete.
pub static FUTILE_TESTS: AtomicU64 = AtomicU64::new(0);

#[derive(Clone)]
pub struct Activity {
    function: &'static str,
    caller: Caller,
    pub record: Option<Arc<Record>>,
    is_held: bool,
}

type Slot = Mutex<Option<Activity>>;
static SLOTS: Mutex<Vec<Weak<Slot>>> = Mutex::new(Vec::new());

thread_local! {
    static OWN: Arc<Slot> = {
        let (slot, mut slots) = (Arc::default(), locked(&SLOTS));
        slots.retain(|other| other.strong_count() > 0);
        slots.push(Arc::downgrade(&slot));
        slot
    };
}

/// Programs call MPI from exit handlers, by when the thread's slot is gone.
fn set(activity: Option<Activity>) {
    let _gone = OWN.try_with(|slot| *locked(slot) = activity);
}

/// The thread is in the library, on behalf of `record` if there is one.
pub fn enter(call: &Invocation, record: Option<&Arc<Record>>) {
    set(Some(Activity {
        function: call.function.name,
        caller: call.caller,
        record: record.cloned(),
        is_held: false,
    }));
}

/// The thread waits for the other members to enter `record`'s collective.
pub fn hold(call: &Invocation, record: &Arc<Record>) {
    set(Some(Activity {
        function: call.function.name,
        caller: call.caller,
        record: Some(record.clone()),
        is_held: true,
    }));
}

pub fn release() {
    let _gone =
        OWN.try_with(|slot| locked(slot).iter_mut().for_each(|activity| activity.is_held = false));
}

pub fn leave() {
    set(None);
    PROGRESS.fetch_add(1, Relaxed);
}

/// The handler of calls that are only watched.
pub fn follow(call: &Invocation) -> c_int {
    if call.caller.is_library() {
        return call.forward();
    }
    enter(call, None);
    let code = call.forward();
    leave();
    code
}

pub fn all() -> Vec<Activity> {
    locked(&SLOTS).iter().filter_map(|slot| locked(&*slot.upgrade()?).clone()).collect()
}

impl Activity {
    pub fn published(&self) -> Inside {
        Inside {
            function: self.function.to_owned(),
            site: self.caller.known_place().and_then(|place| place.site()),
            collective: self.record.as_ref().map(|record| record.collective),
            held: self.is_held,
        }
    }
}

/// Changes when a thread enters a call, or is let into the library.
pub fn outline() -> Vec<(&'static str, bool)> {
    all().iter().map(|activity| (activity.function, activity.is_held)).collect()
}
