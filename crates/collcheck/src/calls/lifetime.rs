//! The start and the end of MPI, and of the process (MPI 4.1, section 11.2).

use std::env;
use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use misfire_protocol::RANK_VARIABLES;
use misfire_protocol::check::{Problem, Stage};

use super::{agree, claimed, files, requests};
use crate::abi::{ABI, Handle, SUCCESS, THREAD_MULTIPLE};
use crate::context::{self, Context, Kind, Members};
use crate::digest::mix;
use crate::entry::Invocation;
use crate::{activity, agreement, locked, post, status, watchdog};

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
    mpi!(Initialized(&mut initialised));
    mpi!(Finalized(&mut finalized));
    if HAS_SESSION.load(Relaxed) || initialised != 0 && finalized == 0 {
        status::UNCHECKED.fetch_add(1, Relaxed);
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
        status::update(|status| {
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
    let programs_threads = status::threads();
    announce();
    let code = call.forward();
    if code != SUCCESS {
        return code;
    }
    let (mut rank, mut size, mut level, mut key): (c_int, c_int, c_int, c_int) = (0, 0, 0, 0);
    mpi!(Comm_rank(ABI.world, &mut rank));
    mpi!(Comm_size(ABI.world, &mut size));
    mpi!(Query_thread(&mut level));
    if level == THREAD_MULTIPLE {
        ALLOWS_THREADS.store(true, Relaxed);
        status::allow_threads(&status::threads() - &programs_threads);
    }
    status::update(|status| (status.rank, status.size) = (rank as usize, size as usize));
    watchdog::publish();

    // No attribute has been set yet, so this copy runs none of the program's callbacks.
    activity::enter(call, None);
    let (mut private, mut job): (Handle, u64) = (0, *watchdog::IDENTITY);
    mpi!(Comm_dup(ABI.world, &mut private));
    mpi!(Comm_set_errhandler(private, ABI.errors_are_fatal));
    mpi!(Bcast(&mut job, size_of::<u64>(), ABI.byte, 0, private));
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
    mpi!(Comm_create_keyval(
        copy_nothing as *const () as usize,
        conclude as *const () as usize,
        &mut key,
        0
    ));
    mpi!(Comm_set_attr(ABI.comm_self, key, 0));
    mpi!(Comm_free_keyval(&mut key));
    IS_CHECKING.store(true, Relaxed);
    status::update(|status| status.job = job);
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
    *locked(&FINALIZE_CALL) = Some(Invocation { ..*call });
    call.forward()
}

/// Checks `MPI_Finalize` as the last collective on the world.
extern "C" fn conclude() -> c_int {
    let call = locked(&FINALIZE_CALL).take();
    let Some((call, world)) = call.zip(context::find(Kind::Communicator, ABI.world)) else {
        return SUCCESS;
    };
    files::require_ended(None, "MPI is finalized before its end call");
    if let Some(record) = requests::records().0.iter().min_by_key(|record| record.turn) {
        agreement::stop(
            record,
            Problem::Unfinished("MPI is finalized while its request is active".to_owned()),
        );
    }
    let record = claimed(&call, world, |_, _| Ok(()));
    status::update(|status| status.stage = Stage::Finalizing);
    agree(&call, &record);
    while let Some(record) = post::with(|post| post.any_unverified()) {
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
        && status::update(|status| status.stage) == Stage::Running
    {
        reach(if IS_CHECKING.load(Relaxed) { Stage::Exited(code) } else { Stage::Finalized });
    }
}

fn reach(stage: Stage) {
    status::update(|status| status.stage = stage);
    watchdog::publish();
}
