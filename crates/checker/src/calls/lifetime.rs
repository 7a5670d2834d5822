//! The start and the end of MPI, and of the process (MPI 4.1, section 11.2).

use std::env;
use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use misfire_protocol::RANK_VARIABLES;
use misfire_protocol::check::{Problem, Stage};

use super::{agree, claimed, files};
use crate::agree::{agreement, post};
use crate::base::hash::mix;
use crate::base::locked;
use crate::interpose::abi::{ABI, Handle, SUCCESS, THREAD_MULTIPLE};
use crate::interpose::invocation::Invocation;
use crate::interpose::pmpi;
use crate::model::context::{self, Context, Kind, Members};
use crate::status::{activity, open_requests, report, watchdog};

static IS_CHECKING: AtomicBool = AtomicBool::new(false);
static ALLOWS_THREADS: AtomicBool = AtomicBool::new(false);
static HAS_SESSION: AtomicBool = AtomicBool::new(false);
/// A forked child is not the rank.
static PROCESS: OnceLock<u32> = OnceLock::new();
static FINALIZE_CALL: Mutex<Option<Invocation>> = Mutex::new(None);

unsafe extern "C" {
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
}

pub fn allows_threads() -> bool {
    ALLOWS_THREADS.load(Relaxed)
}

/// Whether `call` can be checked. Outside MPI's lifetime it is itself a finding.
pub fn is_checking(call: &Invocation) -> bool {
    if IS_CHECKING.load(Relaxed) {
        return true;
    }
    let (mut initialised, mut finalized): (c_int, c_int) = (0, 0);
    pmpi::Initialized(&mut initialised);
    pmpi::Finalized(&mut finalized);
    if HAS_SESSION.load(Relaxed) || initialised != 0 && finalized == 0 {
        report::UNCHECKED.fetch_add(1, Relaxed);
        return false;
    }
    announce();
    let when = if finalized == 0 { "before MPI_Init" } else { "after MPI_Finalize" };
    super::refuse(call, "no communicator", format!("it is called {when}"))
}

/// Makes this process known to the supervisor, under the launcher's rank until MPI gives one.
fn announce() {
    PROCESS.get_or_init(|| {
        let rank = RANK_VARIABLES.iter().find_map(|name| env::var(name).ok()?.parse().ok());
        report::update(|status| {
            (status.rank, status.launched_as) = (rank.unwrap_or_default(), rank)
        });
        // SAFETY: the handler is a C function, and the checker is never unloaded.
        unsafe { on_exit(note_exit, std::ptr::null_mut()) };
        watchdog::start();
        std::process::id()
    });
}

pub fn start_session(call: &Invocation) -> c_int {
    HAS_SESSION.store(true, Relaxed);
    announce();
    call.forward()
}

pub fn initialise(call: &Invocation) -> c_int {
    if call.caller.is_library() || IS_CHECKING.load(Relaxed) {
        return call.forward();
    }
    let programs_threads = report::threads();
    announce();
    let code = call.forward();
    if code != SUCCESS {
        return code;
    }
    let (mut rank, mut size, mut level, mut key): (c_int, c_int, c_int, c_int) = (0, 0, 0, 0);
    pmpi::Comm_rank(ABI.world, &mut rank);
    pmpi::Comm_size(ABI.world, &mut size);
    pmpi::Query_thread(&mut level);
    if level == THREAD_MULTIPLE {
        ALLOWS_THREADS.store(true, Relaxed);
        report::allow_threads(&report::threads() - &programs_threads);
    }
    report::update(|status| (status.rank, status.size) = (rank as usize, size as usize));
    watchdog::publish();

    // No attribute has been set yet, so this copy runs none of the program's callbacks.
    activity::enter(call, None);
    let (mut private, mut job) = (Handle::default(), watchdog::IDENTITY.to_le_bytes());
    pmpi::Comm_dup(ABI.world, &mut private);
    pmpi::Comm_set_errhandler(private, ABI.errors_are_fatal);
    // SAFETY: it has that many bytes.
    unsafe { pmpi::Bcast(&mut job, size_of::<u64>() as c_int, ABI.byte, 0, private) };
    post::open(private, rank);
    activity::leave();
    for (comm, id, name) in
        [(ABI.world, 1, "MPI_COMM_WORLD"), (ABI.comm_self, mix(2, rank as u64), "MPI_COMM_SELF")]
    {
        let members = Members::of_communicator(comm).expect("both are within the world");
        context::register(
            Kind::Communicator,
            comm,
            Context::new(id, members, name.to_owned(), None),
        );
    }
    // MPI_Finalize begins by deleting these attributes, the first one last. The program's own
    // callbacks there may still make collective calls.
    let [copy, delete] = [copy_nothing as *const () as usize, conclude as *const () as usize];
    // SAFETY: both are C functions that take no more than MPI passes.
    unsafe { pmpi::Comm_create_keyval(copy, delete, &mut key, 0) };
    pmpi::Comm_set_attr(ABI.comm_self, key, 0);
    pmpi::Comm_free_keyval(&mut key);
    IS_CHECKING.store(true, Relaxed);
    report::update(|status| status.job = u64::from_le_bytes(job));
    watchdog::publish();
    code
}

extern "C" fn copy_nothing(
    _: usize,
    _: c_int,
    _: usize,
    _: usize,
    _: usize,
    keep: &mut c_int,
) -> c_int {
    *keep = 0;
    SUCCESS
}

pub fn finalize(call: &Invocation) -> c_int {
    *locked(&FINALIZE_CALL) = Some(call.kept());
    call.forward()
}

/// Checks `MPI_Finalize` as the last collective on the world.
extern "C" fn conclude() -> c_int {
    let call = locked(&FINALIZE_CALL).take();
    let Some((call, world)) = call.zip(context::find(Kind::Communicator, ABI.world)) else {
        return SUCCESS;
    };
    files::require_ended(None, "MPI is finalized before its end call");
    if let Some(record) = open_requests::records().0.iter().min_by_key(|record| record.collective) {
        agreement::stop(
            record,
            Problem::Unfinished("MPI is finalized while its request is active".to_owned()),
        );
    }
    let record = claimed(&call, world, |_, _| Ok(()));
    report::update(|status| status.stage = Stage::Finalizing);
    agree(&call, &record);
    while let Some(record) = agreement::with_post(|post| post.any_unverified()) {
        activity::hold(&call, &record);
        agreement::await_verification(&record);
    }
    IS_CHECKING.store(false, Relaxed);
    post::close();
    activity::leave();
    reach(Stage::Finalized);
    SUCCESS
}

pub fn abort(call: &Invocation) -> c_int {
    if IS_CHECKING.load(Relaxed) {
        reach(Stage::Aborted);
    }
    call.forward()
}

/// A later exit handler may still finalize, and then overwrites this.
extern "C" fn note_exit(code: c_int, _: *mut c_void) {
    if PROCESS.get() == Some(&std::process::id())
        && report::update(|status| status.stage) == Stage::Running
    {
        reach(if IS_CHECKING.load(Relaxed) { Stage::Exited(code) } else { Stage::Finalized });
    }
}

fn reach(stage: Stage) {
    report::update(|status| status.stage = stage);
    watchdog::publish();
}
