//! Follows the requests of nonblocking and persistent collectives (MPI 4.1, sections 6.12 and 6.13).
//!
//! A request does not complete before its call is verified, so that the library gets no chance to
//! abort over a mismatch first. That is a delay which the standard allows any collective.

use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use misfire_functions::Mode;
use misfire_protocol::check::Problem;

use super::Done;
use crate::agree::agreement;
use crate::agree::post::Post;
use crate::interpose::abi::{ABI, Handle, SUCCESS, UNDEFINED};
use crate::interpose::argument::{Argument, Array};
use crate::interpose::invocation::Invocation;
use crate::interpose::pmpi;
use crate::model::claim::Claim;
use crate::model::context::{self, Kind};
use crate::model::record::Record;
use crate::status::{activity, open_requests};

/// Spares programs that have no such collectives a look at each of their requests.
static EVER_TRACKED: AtomicBool = AtomicBool::new(false);

/// A request's index, handle and record.
type Open = (usize, Handle, Arc<Record>);

pub fn track(request: Handle, record: &Arc<Record>) {
    EVER_TRACKED.store(true, Relaxed);
    if record.function.mode == Mode::Persistent {
        // Persistent collectives may be started in any order, so each numbers its own.
        Done(SUCCESS, Some(record.clone())).adopt(Kind::Request, || request);
    } else {
        open_requests::add(request, record);
    }
}

fn matters(call: &Invocation) -> bool {
    EVER_TRACKED.load(Relaxed) && !call.caller.is_library()
}

fn open_among(call: &Invocation, requests: impl Iterator<Item = Handle>) -> Vec<Open> {
    if matters(call) { open_requests::among(requests) } else { Vec::new() }
}

/// After one more look at the post.
fn unverified(collectives: &[Open]) -> Vec<&Open> {
    if collectives.iter().any(|(.., record)| !record.is_verified()) {
        agreement::with_post(Post::poll);
    }
    collectives.iter().filter(|(.., record)| !record.is_verified()).collect()
}

/// The requests of a call, with the open collectives among them.
struct Batch<'a> {
    requests: Array<'a>,
    collectives: Vec<Open>,
}

impl<'a> Batch<'a> {
    fn of(call: &Invocation, requests: Argument<'a>) -> Self {
        let requests = requests.handles();
        Batch { requests, collectives: open_among(call, requests.iter_handles()) }
    }

    /// Runs `test` with the unverified requests null. Also says whether there were any.
    fn hiding_unverified(&self, test: impl FnOnce() -> c_int) -> (c_int, bool) {
        let hidden = unverified(&self.collectives);
        hidden.iter().for_each(|(index, ..)| self.requests.set_handle(*index, ABI.request_null));
        let code = test();
        hidden.iter().for_each(|(index, handle, _)| self.requests.set_handle(*index, *handle));
        (code, !hidden.is_empty())
    }

    /// A persistent request keeps its handle, so the call's own outputs have to say what completed.
    fn settle(&self, is_complete: impl Fn(usize) -> bool) {
        for (index, handle, record) in &self.collectives {
            if is_complete(*index) || self.requests.handle(*index) != *handle {
                open_requests::close(*handle, record);
            }
        }
    }

    fn enter(&self, call: &Invocation) {
        activity::enter(call, self.collectives.first().map(|(.., record)| record));
    }
}

fn note_test(call: &Invocation, found_something: bool) {
    if !call.caller.is_library() {
        if found_something { &activity::PROGRESS } else { &activity::FUTILE_TESTS }
            .fetch_add(1, Relaxed);
    }
}

pub fn start(call: &Invocation, [requests]: [Argument; 1]) -> c_int {
    for request in requests.handles().iter_handles().take_while(|_| matters(call)) {
        if let Some(context) = context::find(Kind::Request, request) {
            let record = Record::new(call, context, Claim::default());
            if !open_requests::among([request].into_iter()).is_empty() {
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

pub fn wait(call: &Invocation, [requests]: [Argument; 1]) -> c_int {
    let batch = Batch::of(call, requests);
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

pub fn test(call: &Invocation, [requests, flag]: [Argument; 2]) -> c_int {
    let batch = Batch::of(call, requests);
    flag.set_output(0);
    let code = if unverified(&batch.collectives).is_empty() { call.forward() } else { SUCCESS };
    batch.settle(|_| flag.output() != 0);
    note_test(call, flag.output() != 0);
    code
}

pub fn get_status(call: &Invocation, [request, flag]: [Argument; 2]) -> c_int {
    flag.set_output(0);
    let collectives = open_among(call, [request.handle()].into_iter());
    if unverified(&collectives).is_empty() { call.forward() } else { SUCCESS }
}

pub fn test_any(call: &Invocation, [requests, index, flag]: [Argument; 3]) -> c_int {
    let batch = Batch::of(call, requests);
    let (code, hid_some) = batch.hiding_unverified(|| call.forward());
    if hid_some && index.output() == UNDEFINED {
        flag.set_output(0);
    }
    batch.settle(|at| index.output() == at as c_int);
    note_test(call, flag.output() != 0);
    code
}

pub fn wait_any(call: &Invocation, [count, requests, index, status]: [Argument; 4]) -> c_int {
    // SAFETY: they are this wait's.
    let test = || unsafe { pmpi::Testany(count, requests, index, &mut 0, status) };
    wait_hiding(
        call,
        requests,
        test,
        || index.output() != UNDEFINED,
        |at| index.output() == at as c_int,
    )
}

/// Whether the library has listed the request `at` as complete.
fn is_listed([outcount, indices]: [Argument; 2], at: usize) -> bool {
    // SAFETY: the library has written that many.
    let listed = unsafe { indices.array(outcount.output().max(0) as usize) };
    listed.numbers().any(|index| index == at as i64)
}

pub fn wait_some(
    call: &Invocation,
    [count, requests, outcount, indices, statuses]: [Argument; 5],
) -> c_int {
    // SAFETY: they are this wait's.
    let test = || unsafe { pmpi::Testsome(count, requests, outcount, indices, statuses) };
    wait_hiding(
        call,
        requests,
        test,
        || outcount.output() > 0,
        |at| is_listed([outcount, indices], at),
    )
}

pub fn test_some(call: &Invocation, [requests, outcount, indices]: [Argument; 3]) -> c_int {
    let batch = Batch::of(call, requests);
    let (code, hid_some) = batch.hiding_unverified(|| call.forward());
    if hid_some && outcount.output() == UNDEFINED {
        outcount.set_output(0);
    }
    batch.settle(|at| is_listed([outcount, indices], at));
    note_test(call, outcount.output() > 0);
    code
}

/// Waiting for any of several must not turn into waiting for an unverified one.
fn wait_hiding(
    call: &Invocation,
    requests: Argument,
    test: impl Fn() -> c_int,
    found: impl Fn() -> bool,
    is_complete: impl Fn(usize) -> bool,
) -> c_int {
    let batch = Batch::of(call, requests);
    if batch.collectives.is_empty() {
        return activity::follow(call);
    }
    batch.enter(call);
    let code = loop {
        if unverified(&batch.collectives).is_empty() {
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

pub fn free(call: &Invocation, [request]: [Argument; 1]) -> c_int {
    // With threads, the handle may be a new request's before the old one's wait has returned here.
    if let Some((.., record)) =
        Batch::of(call, request).collectives.first().filter(|_| !super::lifetime::allows_threads())
    {
        agreement::stop(
            record,
            Problem::Unfinished("its request is freed while it is active".to_owned()),
        );
    }
    context::forget(Kind::Request, request.handle_at());
    call.forward()
}
