//! Holds threads to the level that the library has granted (MPI 4.1, section 11.6).

use std::ffi::c_int;
use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, Once};

use misfire_protocol::check::Kind;
use misfire_protocol::check::log::Event;

use crate::base::{locked, this_thread};
use crate::interpose::abi::{THREAD_MULTIPLE, THREAD_SERIALIZED};
use crate::interpose::invocation::Invocation;
use crate::model::context::Context;
use crate::model::deed::Deed;
use crate::model::handles::Origin;
use crate::model::validity::Fault;
use crate::status::{log, report};
use crate::vet::faults;

const LEVELS: [&str; 3] = ["MPI_THREAD_SINGLE", "MPI_THREAD_FUNNELED", "MPI_THREAD_SERIALIZED"];

static LEVEL: AtomicI32 = AtomicI32::new(0);
static MAIN: AtomicUsize = AtomicUsize::new(0);

type Occupant = Mutex<Option<(usize, Origin)>>;

/// For as long as it lives, this thread is the occupant.
pub struct Turn<'a>(&'a Occupant);

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        *locked(self.0) = None;
    }
}

/// The error is what another thread is doing there. A callback gets no second turn.
fn occupy<'a>(occupant: &'a Occupant, call: &Invocation) -> Result<Option<Turn<'a>>, Origin> {
    let own = (this_thread(), (call.function.name, call.place()));
    let mut current = locked(occupant);
    match *current {
        Some((thread, origin)) if thread != own.0 => Err(origin),
        Some(_) => Ok(None),
        None => {
            *current = Some(own);
            Ok(Some(Turn(occupant)))
        }
    }
}

/// On the thread that has initialised MPI.
pub fn grant(level: c_int) {
    LEVEL.store(level, Relaxed);
    MAIN.store(this_thread(), Relaxed);
    if level == THREAD_MULTIPLE {
        report::expect_threads();
    }
}

#[inline]
pub fn may_overlap() -> bool {
    LEVEL.load(Relaxed) == THREAD_MULTIPLE
}

#[inline]
pub fn admit(call: &Invocation) -> Option<Turn<'static>> {
    let level = LEVEL.load(Relaxed);
    let is_usual = level != THREAD_SERIALIZED && MAIN.load(Relaxed) == this_thread();
    if is_usual || call.function.is_unrestricted { None } else { admit_other(call, level) }
}

fn admit_other(call: &Invocation, level: c_int) -> Option<Turn<'static>> {
    static INSIDE: Occupant = Mutex::new(None);
    static THREADED: Once = Once::new();
    let fault = |what: &str| {
        Fault::new(Kind::ThreadLevel, format!("is called {what}, at {}", LEVELS[level as usize]))
    };
    let fault = match level {
        THREAD_MULTIPLE => None,
        THREAD_SERIALIZED => match occupy(&INSIDE, call) {
            Ok(turn) => return turn,
            Err((function, place)) => Some(
                fault("by two threads at once")
                    .after(format!("another thread is in {function}"), place),
            ),
        },
        _ => Some(fault("outside the main thread")),
    };
    THREADED.call_once(|| {
        report::expect_threads();
        log::add([Event::Threaded]);
    });
    fault.into_iter().for_each(|fault| faults::note(&Deed::of(call), fault));
    None
}

/// For the time of a collective.
#[inline]
pub fn enter_collective<'a>(call: &Invocation, context: &'a Context) -> Option<Turn<'a>> {
    if !report::expects_threads() {
        return None;
    }
    occupy(&context.occupant, call).unwrap_or_else(|(function, place)| {
        let name = context.name();
        let reason = format!("is called while another thread is in a collective on {name}");
        let fault = Fault::new(Kind::ConcurrentCollectives, reason);
        faults::object(call, fault.after(format!("another thread is in {function}"), place));
        None
    })
}

/// Two threads' messages need not reach the library in the order of the log.
#[inline]
pub fn enter_transfer(context: &Context) {
    const SEVERAL: usize = usize::MAX;
    let (own, messenger) = (this_thread(), &context.messenger);
    if ![own, SEVERAL].contains(&messenger.load(Relaxed))
        && messenger.compare_exchange(0, own, Relaxed, Relaxed).is_err()
        && report::expects_threads()
    {
        log::add([Event::Disorder(context.id)]);
        messenger.store(SEVERAL, Relaxed);
    }
}
