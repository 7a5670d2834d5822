//! The start and the end of MPI, and of the process (MPI 4.1, section 11.2).

use std::env;
use std::ffi::{CStr, c_int, c_void};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use misfire_protocol::RANK_VARIABLES;
use misfire_protocol::check::Stage;

use super::collective_call::{agree, claimed, refuse};
use super::{epochs, files, requests};
use crate::agree::rings::Rings;
use crate::agree::{agreement, post};
use crate::base::hash::mix;
use crate::base::locked;
use crate::base::supervisor::{IDENTITY, folder, is_thorough};
use crate::interpose::abi::{ABI, Handle, SUCCESS, THREAD_MULTIPLE};
use crate::interpose::argument::Argument;
use crate::interpose::invocation::Invocation;
use crate::interpose::pmpi;
use crate::model::context::{self, Context, Kind, Members};
use crate::model::validity::{Checked, require};
use crate::status::watchdog::{self, reach};
use crate::status::{activity, report};
use crate::vet::{arguments, faults, library_errors, objects, threads};

static IS_RUNNING: AtomicBool = AtomicBool::new(false);
static HAS_SESSION: AtomicBool = AtomicBool::new(false);
/// A forked child is not the rank.
static PROCESS: OnceLock<u32> = OnceLock::new();
static FINALIZE_CALL: Mutex<Option<Invocation>> = Mutex::new(None);

unsafe extern "C" {
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
}

/// From the end of `MPI_Init` until `MPI_Finalize` has been checked.
#[inline]
pub fn is_running() -> bool {
    IS_RUNNING.load(Relaxed)
}

/// For a call outside that time: what is wrong with it, unless MPI is there all the same.
fn untimely() -> Option<String> {
    let (mut initialised, mut finalized): (c_int, c_int) = (0, 0);
    pmpi::Initialized(&mut initialised);
    pmpi::Finalized(&mut finalized);
    if HAS_SESSION.load(Relaxed) || initialised != 0 && finalized == 0 || Invocation::is_nested() {
        return None;
    }
    announce();
    let when = if finalized == 0 { "before MPI_Init" } else { "after MPI_Finalize" };
    Some(format!("it is called {when}"))
}

/// Whether a collective can be checked. Outside MPI's lifetime it is itself a finding.
pub fn is_checking(call: &Invocation) -> bool {
    if !is_running() {
        if let Some(reason) = untimely() {
            refuse(call, "no communicator", reason.into());
        }
        report::count_unchecked();
    }
    is_running()
}

pub fn require_available(call: &Invocation) {
    if let Some(reason) = (!call.function.is_unrestricted).then(untimely).flatten() {
        faults::object(call, reason.into());
    }
}

/// Makes this process known to the supervisor, under the launcher's rank until MPI gives one.
fn announce() {
    PROCESS.get_or_init(|| {
        let rank = RANK_VARIABLES.iter().find_map(|name| env::var(name).ok()?.parse().ok());
        let mut version = [0; _];
        pmpi::Get_library_version(&mut version, &mut 0);
        let version = CStr::from_bytes_until_nul(&version).unwrap_or_default().to_string_lossy();
        let has_fortran = crate::interpose::library::global("pmpi_init_").is_some();
        report::update(|status| {
            status.has_fortran = has_fortran;
            (status.rank, status.launched_as) = (rank.unwrap_or_default(), rank);
            status.library = version.lines().next().unwrap_or_default().to_owned();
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
    if is_thorough() {
        faults::insist(call, arguments::require_valid(call));
    }
    call.forward()
}

pub fn initialise(call: &Invocation) -> c_int {
    if report::update(|status| status.job) != 0 {
        if is_thorough() {
            faults::object(call, "MPI has been initialised before".into());
        }
        return call.forward();
    }
    let programs_threads = report::threads();
    announce();
    if is_thorough() {
        faults::insist(call, require_level(call));
    }
    let code = call.forward();
    if code != SUCCESS {
        return code;
    }
    let (mut rank, mut size, mut level, mut key): (c_int, c_int, c_int, c_int) = (0, 0, 0, 0);
    pmpi::Comm_rank(ABI.world, &mut rank);
    pmpi::Comm_size(ABI.world, &mut size);
    pmpi::Query_thread(&mut level);
    report::set_helpers(&report::threads() - &programs_threads);
    threads::grant(level);
    report::update(|status| (status.rank, status.size) = (rank as usize, size as usize));
    watchdog::publish();

    // No attribute has been set yet, so this copy runs none of the program's callbacks.
    activity::enter(call, None);
    let (mut private, mut job) = (Handle::default(), IDENTITY.to_le_bytes());
    pmpi::Comm_dup(ABI.world, &mut private);
    pmpi::Comm_set_errhandler(private, ABI.errors_are_fatal);
    // SAFETY: it has that many bytes.
    unsafe { pmpi::Bcast(&mut job, size_of::<u64>() as c_int, ABI.byte, 0, private) };
    post::open(private, rank, rings(private, u64::from_le_bytes(job), [rank, size]));
    activity::leave();
    if is_thorough() {
        library_errors::install();
        crate::vet::tag_bound::lower();
    }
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
    IS_RUNNING.store(true, Relaxed);
    report::update(|status| status.job = u64::from_le_bytes(job));
    watchdog::publish();
    code
}

fn require_level(call: &Invocation) -> Checked {
    let Some(level) = call.argument_named("required").map(Argument::int) else { return Ok(()) };
    require!((0..=THREAD_MULTIPLE).contains(&level), "required is {level}");
    require!(!call.named(["provided"])[0].is_null(), "provided is a null pointer");
    Ok(())
}

/// Only if every rank has the same memory.
fn rings(comm: Handle, job: u64, [rank, size]: [c_int; 2]) -> Option<Rings> {
    let opened =
        Rings::open(&folder().join(format!("{job:x}.rings")), rank as usize, size as usize);
    let mut own = [opened.as_ref().map_or(0, |(_, memory)| *memory as i64)];
    let (mut all, bytes) = (vec![0; size as usize], size_of_val(&own) as c_int);
    // SAFETY: there is room for each rank's.
    unsafe { pmpi::Allgather(&mut own, bytes, ABI.byte, &mut all, bytes, ABI.byte, comm) };
    opened.filter(|_| all.iter().all(|memory| *memory == own[0])).map(|(rings, _)| rings)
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
    *locked(&FINALIZE_CALL) = Some(*call);
    let code = call.forward();
    // Only now have the callbacks on the world had their turn.
    if is_thorough() && !HAS_SESSION.load(Relaxed) {
        objects::note_leaks();
    }
    code
}

/// Checks `MPI_Finalize` as the last collective on the world.
extern "C" fn conclude() -> c_int {
    let call = locked(&FINALIZE_CALL).take();
    let Some((call, world)) = call.zip(context::find(Kind::Communicator, ABI.world)) else {
        return SUCCESS;
    };
    files::require_ended(None, "MPI is finalized before its end call");
    faults::insist(&call, epochs::require_all_closed());
    requests::require_all_complete();
    let record = claimed(&call, world, |_, _| Ok(()));
    // Said before any rank can go on, since MPICH then aborts over a message that is left.
    reach(Stage::Finalizing);
    agree(&call, &record);
    while let Some(record) = agreement::with_post(|post| post.any_unverified()) {
        activity::hold(&call, &record);
        agreement::await_verification(&record);
    }
    IS_RUNNING.store(false, Relaxed);
    post::close();
    activity::leave();
    reach(Stage::Finalized);
    SUCCESS
}

pub fn abort(call: &Invocation) -> c_int {
    if is_running() {
        watchdog::announce_abort();
    }
    call.forward()
}

/// A later exit handler may still finalize, and then overwrites this.
extern "C" fn note_exit(code: c_int, _: *mut c_void) {
    if PROCESS.get() == Some(&std::process::id())
        && report::update(|status| status.stage) == Stage::Running
    {
        reach(if is_running() { Stage::Exited(code) } else { Stage::Finalized });
        if is_running() {
            watchdog::linger();
        }
    }
}
