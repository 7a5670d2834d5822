//! Stands in for `MPI_ERRORS_ARE_FATAL`, so that what only the library can see gets its line too.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use misfire_protocol::check::{Kind, Note};

use crate::agree::stop;
use crate::interpose::abi::{ABI, Handle};
use crate::interpose::argument::Argument;
use crate::interpose::invocation::Invocation;
use crate::interpose::{errors, pmpi};
use crate::model::deed::Deed;
use crate::model::validity::Fault;
use crate::status::watchdog;
use crate::vet::{faults, watches};

#[derive(Clone, Copy)]
pub enum Owner {
    Communicator,
    Window,
}

static HANDLERS: OnceLock<[Handle; 2]> = OnceLock::new();
static ANY_RAISED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static RAISED: Cell<Option<c_int>> = const { Cell::new(None) };
}

impl Owner {
    fn handler(self) -> Option<Handle> {
        HANDLERS.get().map(|handlers| handlers[self as usize])
    }

    fn set(self, object: Handle, handler: Handle) {
        match self {
            Owner::Communicator => pmpi::Comm_set_errhandler(object, handler),
            Owner::Window => pmpi::Win_set_errhandler(object, handler),
        };
    }

    /// For an object whose handler is the fatal one.
    pub fn take_over(self, object: Handle) {
        self.handler().into_iter().for_each(|handler| self.set(object, handler));
    }
}

/// The library may hold its locks, so the error waits until the call has returned.
extern "C" fn raise(_: usize, code: &c_int) {
    if !Invocation::is_under_way() {
        abort("an MPI call", *code);
    }
    RAISED.set(RAISED.get().or(Some(*code)));
    ANY_RAISED.store(true, Relaxed);
}

pub fn install() {
    let [mut for_communicators, mut for_windows] = [Handle::default(); 2];
    // SAFETY: it is a C function that takes no more than MPI passes.
    unsafe {
        pmpi::Comm_create_errhandler(raise as *const () as usize, &mut for_communicators);
        pmpi::Win_create_errhandler(raise as *const () as usize, &mut for_windows);
    }
    HANDLERS.get_or_init(|| [for_communicators, for_windows]);
    for comm in [ABI.world, ABI.comm_self] {
        let mut initial = Handle::default();
        pmpi::Comm_get_errhandler(comm, &mut initial);
        if initial == ABI.errors_are_fatal {
            Owner::Communicator.take_over(comm);
        }
        pmpi::Errhandler_free(&mut initial);
    }
}

pub fn set(call: &Invocation, [errhandler]: [Argument; 1], owner: Owner) -> c_int {
    match owner.handler().filter(|_| errhandler.handle() == ABI.errors_are_fatal) {
        // SAFETY: it is a handler for that kind of object.
        Some(own) => unsafe { call.with(errhandler, own.into()) }.forward(),
        None => call.forward(),
    }
}

/// The program gets the handler that it believes is there, with a reference of its own.
pub fn get(call: &Invocation, [object, errhandler]: [Argument; 2], owner: Owner) -> c_int {
    let code = call.forward();
    if code != 0 || Some(errhandler.handle_at()) != owner.handler() {
        return code;
    }
    pmpi::Errhandler_free(&mut errhandler.handle_at());
    owner.set(object.handle(), ABI.errors_are_fatal);
    let code = call.forward();
    owner.take_over(object.handle());
    code
}

/// Does not return if the call has raised an error that would have been fatal.
#[inline]
pub fn conclude(call: &Invocation) {
    if ANY_RAISED.load(Relaxed)
        && let Some(code) = RAISED.take()
    {
        report(call, code);
    }
}

#[cold]
fn report(call: &Invocation, code: c_int) -> ! {
    let function = call.function.name;
    if let Some((class, kind)) =
        errors::blame(code).filter(|_| !function.ends_with("_call_errhandler"))
    {
        // MPICH's last line names the cause, and Open MPI has only one.
        let text = errors::text(code);
        let cause = text.lines().last().unwrap_or_default();
        let cause =
            cause.rsplit_once("): ").or(cause.split_once(": ")).map_or(cause, |(_, rest)| rest);
        let reason = match kind {
            Kind::InvalidArgument => format!("the library says {class} ({})", cause.trim()),
            _ => format!("fails with {class} ({})", cause.trim()),
        };
        watches::look_at_fault(call);
        let note = faults::describe(&Deed::of(call), Fault::new(kind, reason));
        // The sender's log has the other half of a truncation.
        if kind == Kind::Truncation {
            watchdog::linger();
        }
        stop::object(function, Note { needs_proof: class == errors::IN_STATUS, ..note });
    }
    abort(function, code)
}

fn abort(function: &str, code: c_int) -> ! {
    eprintln!("Fatal error in {function}: {}", errors::text(code));
    watchdog::announce_abort();
    pmpi::Abort(ABI.world, errors::class(code));
    std::process::abort()
}
