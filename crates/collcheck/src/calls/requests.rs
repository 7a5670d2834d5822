//! Follows the requests of nonblocking and persistent collectives (MPI 4.1, sections 6.12 and 6.13).
//!
//! A request does not complete before its call is verified, so that the library gets no chance to
//! abort over a mismatch first. That is a delay which the standard allows any collective.

use std::collections::VecDeque;
use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use misfire_protocol::check::Problem;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Done;
use crate::abi::{self, ABI, Handle, SUCCESS, UNDEFINED};
use crate::claim::Claim;
use crate::context::{self, Kind};
use crate::entry::{Invocation, Mode};
use crate::record::Record;
use crate::{activity, agreement, locked, post};

/// A rank that has completed a call may yet be asked what it was.
const RECENT_KEPT: usize = 32;

struct Tracked {
    open: FxHashMap<Handle, Arc<Record>>,
    recent: VecDeque<Arc<Record>>,
}

static TRACKED: Mutex<Tracked> =
    Mutex::new(Tracked { open: FxHashMap::with_hasher(FxBuildHasher), recent: VecDeque::new() });
/// Spares programs that have no such collectives a look at each of their requests.
static EVER_TRACKED: AtomicBool = AtomicBool::new(false);

pub fn track(request: Handle, record: &Arc<Record>) {
    EVER_TRACKED.store(true, Relaxed);
    if record.function.mode == Mode::Persistent {
        // Persistent collectives may be started in any order, so each counts its own turns.
        Done(SUCCESS, Some(record.clone())).adopt(Kind::Request, || request);
        return;
    }
    let Tracked { open, recent } = &mut *locked(&TRACKED);
    if !ABI.is_shared_request(request) {
        open.insert(request, record.clone());
    }
    recent.push_front(record.clone());
    recent.truncate(RECENT_KEPT);
}

/// Those that are open, and the latest.
pub fn records() -> (Vec<Arc<Record>>, Vec<Arc<Record>>) {
    let Tracked { open, recent } = &*locked(&TRACKED);
    (open.values().cloned().collect(), recent.iter().cloned().collect())
}

/// The requests of a call, with the open collectives among them.
struct Batch {
    array: usize,
    /// Each one's index, handle and record.
    collectives: Vec<(usize, Handle, Arc<Record>)>,
}

/// Where the requests are and how many, for a function that takes one or an array.
fn requests(call: &Invocation, is_array: bool) -> (usize, usize) {
    let (array, count) = if is_array {
        (call.arguments[1], call.int(0).max(0) as usize)
    } else {
        (call.arguments[0], 1)
    };
    let matters = array != 0 && EVER_TRACKED.load(Relaxed) && !call.caller.is_library();
    (array, if matters { count } else { 0 })
}

impl Batch {
    fn of(call: &Invocation, is_array: bool) -> Self {
        let (array, count) = requests(call, is_array);
        let mut collectives = Vec::new();
        if count > 0 {
            let Tracked { open, .. } = &*locked(&TRACKED);
            let handles = (0..count).map(|index| (index, ABI.read_handle(array, index)));
            collectives.extend(
                handles.filter_map(|(index, handle)| {
                    Some((index, handle, open.get(&handle)?.clone()))
                }),
            );
        }
        Batch { array, collectives }
    }

    /// After one more look at the post.
    fn unverified(&self) -> Vec<&(usize, Handle, Arc<Record>)> {
        if self.collectives.iter().any(|(.., record)| !record.is_verified()) {
            post::with(post::Post::poll);
        }
        self.collectives.iter().filter(|(.., record)| !record.is_verified()).collect()
    }

    /// Runs `test` with the unverified requests null. Also says whether there were any.
    fn hiding_unverified(&self, test: impl FnOnce() -> c_int) -> (c_int, bool) {
        let hidden = self.unverified();
        hidden
            .iter()
            .for_each(|(index, ..)| ABI.write_handle(self.array, *index, ABI.request_null));
        let code = test();
        hidden.iter().for_each(|(index, handle, _)| ABI.write_handle(self.array, *index, *handle));
        (code, !hidden.is_empty())
    }

    /// A persistent request keeps its handle, so the call's own outputs have to say what completed.
    fn settle(&self, is_complete: impl Fn(usize) -> bool) {
        for (index, handle, record) in &self.collectives {
            let Tracked { open, .. } = &mut *locked(&TRACKED);
            // Another thread may have been given the same handle since.
            let is_same = open.get(handle).is_some_and(|current| Arc::ptr_eq(current, record));
            if is_same && (is_complete(*index) || ABI.read_handle(self.array, *index) != *handle) {
                open.remove(handle);
            }
        }
    }

    fn enter(&self, call: &Invocation) {
        activity::enter(call, self.collectives.first().map(|(.., record)| record));
    }
}

fn output(call: &Invocation, index: usize) -> c_int {
    if call.arguments[index] == 0 { UNDEFINED } else { abi::read(call.arguments[index], 0) }
}

fn set_output(call: &Invocation, index: usize, value: c_int) {
    if call.arguments[index] != 0 {
        abi::write(call.arguments[index], 0, value);
    }
}

fn note_test(call: &Invocation, found_something: bool) {
    if !call.caller.is_library() {
        if found_something { &activity::PROGRESS } else { &activity::FUTILE_TESTS }
            .fetch_add(1, Relaxed);
    }
}

pub fn start(call: &Invocation, is_array: bool) -> c_int {
    let (array, count) = requests(call, is_array);
    for request in (0..count).map(|index| ABI.read_handle(array, index)) {
        if let Some(context) = context::find(Kind::Request, request) {
            let record = Record::new(call, context, Claim::default());
            if locked(&TRACKED).open.contains_key(&request) {
                agreement::stop(
                    &record,
                    Problem::Invalid("the request is active already".to_owned()),
                );
            }
            agreement::offer(&record);
            super::count(&record);
            track(request, &record);
        }
    }
    activity::follow(call)
}

pub fn wait(call: &Invocation, is_array: bool) -> c_int {
    let batch = Batch::of(call, is_array);
    if batch.collectives.is_empty() {
        return activity::follow(call);
    }
    for (.., record) in batch.collectives.iter().filter(|(.., record)| !record.is_verified()) {
        activity::hold(call, record);
        agreement::await_verification(record);
    }
    batch.enter(call);
    let code = call.forward();
    batch.settle(|_| true);
    activity::leave();
    code
}

pub fn test(call: &Invocation, is_array: bool) -> c_int {
    let (batch, flag) = (Batch::of(call, is_array), 1 + usize::from(is_array));
    set_output(call, flag, 0);
    let code = if batch.unverified().is_empty() { call.forward() } else { SUCCESS };
    batch.settle(|_| output(call, flag) != 0);
    note_test(call, output(call, flag) != 0);
    code
}

pub fn get_status(call: &Invocation) -> c_int {
    let request = call.handle(0);
    let mut as_test = Invocation { arguments: call.arguments, ..*call };
    as_test.arguments[0] = (&raw const request).expose_provenance();
    set_output(call, 1, 0);
    if Batch::of(&as_test, false).unverified().is_empty() { call.forward() } else { SUCCESS }
}

pub fn test_any(call: &Invocation) -> c_int {
    let batch = Batch::of(call, true);
    let (code, hid_some) = batch.hiding_unverified(|| call.forward());
    if hid_some && output(call, 2) == UNDEFINED {
        set_output(call, 3, 0);
    }
    batch.settle(|index| output(call, 2) == index as c_int);
    note_test(call, output(call, 3) != 0);
    code
}

pub fn wait_any(call: &Invocation) -> c_int {
    let [count, array, index, status, ..] = call.arguments;
    let test = || mpi!(Testany(count, array, index, &mut 0, status));
    wait_hiding(
        call,
        test,
        || output(call, 2) != UNDEFINED,
        |index| output(call, 2) == index as c_int,
    )
}

pub fn some(call: &Invocation, blocks: bool) -> c_int {
    let [count, array, outcount, indices, statuses, ..] = call.arguments;
    let is_complete = |index: usize| {
        (0..output(call, 2)).any(|at| abi::read::<c_int>(indices, at as usize) == index as c_int)
    };
    if blocks {
        let test = || mpi!(Testsome(count, array, outcount, indices, statuses));
        return wait_hiding(call, test, || output(call, 2) > 0, is_complete);
    }
    let batch = Batch::of(call, true);
    let (code, hid_some) = batch.hiding_unverified(|| call.forward());
    if hid_some && output(call, 2) == UNDEFINED {
        set_output(call, 2, 0);
    }
    batch.settle(is_complete);
    note_test(call, output(call, 2) > 0);
    code
}

/// Waiting for any of several must not turn into waiting for an unverified one.
fn wait_hiding(
    call: &Invocation,
    test: impl Fn() -> c_int,
    found: impl Fn() -> bool,
    is_complete: impl Fn(usize) -> bool,
) -> c_int {
    let batch = Batch::of(call, true);
    if batch.collectives.is_empty() {
        return activity::follow(call);
    }
    batch.enter(call);
    let code = loop {
        if batch.unverified().is_empty() {
            break call.forward();
        }
        match batch.hiding_unverified(&test) {
            (SUCCESS, _) if !found() => std::thread::yield_now(),
            (code, _) => break code,
        }
    };
    batch.settle(is_complete);
    activity::leave();
    code
}

pub fn free(call: &Invocation) -> c_int {
    // With threads, the handle may be a new request's before the old one's wait has returned here.
    if let Some((.., record)) =
        Batch::of(call, false).collectives.first().filter(|_| !super::lifetime::allows_threads())
    {
        agreement::stop(
            record,
            Problem::Unfinished("its request is freed while it is active".to_owned()),
        );
    }
    context::forget(Kind::Request, call.handle_at(0));
    call.forward()
}
