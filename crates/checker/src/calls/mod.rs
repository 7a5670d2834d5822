//! The handlers, by the standard's chapters, and the course that they all follow.

pub mod collectives;
pub mod communicators;
pub mod datatypes;
mod exports;
pub mod files;
pub mod lifetime;
pub mod reductions;
pub mod requests;
pub mod topologies;
pub mod windows;

use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use misfire_functions::{Mode, Role};
use misfire_protocol::check::Problem;

use crate::agree::agreement;
use crate::interpose::abi::{ABI, Handle, SUCCESS};
use crate::interpose::argument::Argument;
use crate::interpose::invocation::Invocation;
use crate::model::claim::Claim;
use crate::model::context::{self, Context, Kind, Members};
use crate::model::record::Record;
use crate::model::validity::{Checked, require};
use crate::status::{activity, report};

/// The library's code, and the record if the call was checked and succeeded.
pub struct Done(pub c_int, pub Option<Arc<Record>>);

/// Checks a collective on `handle`, and then makes it.
pub fn checked(
    call: &Invocation,
    (kind, handle): (Kind, Handle),
    describe: impl FnOnce(&Context, &mut Claim) -> Checked,
) -> Done {
    let Some(context) = resolve(call, kind, handle) else { return Done(call.forward(), None) };
    let request = (call.function.mode != Mode::Blocking)
        .then(|| call.argument_that(|role| role == Role::NewRequest))
        .flatten();
    let record = claimed(call, context, |context, claim| {
        describe(context, claim)?;
        require!(!request.is_some_and(Argument::is_null), "the request argument is null");
        Ok(())
    });
    match call.function.mode {
        Mode::Nonblocking => agreement::offer(&record),
        _ => drop(agree(call, &record)),
    }
    let done = perform(call, record);
    if let Some((record, request)) = done.1.as_ref().zip(request) {
        requests::track(request.handle_at(), record);
    }
    done
}

/// The context to check the call on, if it is the program's own call and the checker follows it.
fn resolve(call: &Invocation, kind: Kind, handle: Handle) -> Option<Arc<Context>> {
    if call.caller.is_library() || !lifetime::is_checking(call) {
        return None;
    }
    let (null, name) = match kind {
        Kind::Window => (ABI.win_null, "MPI_WIN_NULL"),
        Kind::File => (ABI.file_null, "MPI_FILE_NULL"),
        _ => (ABI.comm_null, "MPI_COMM_NULL"),
    };
    if handle.is_unset_or(null) {
        refuse(call, name, format!("the handle is {name}"));
    }
    let context = context::find(kind, handle);
    if context.is_none() {
        report::UNCHECKED.fetch_add(1, Relaxed);
    }
    context
}

fn refuse(call: &Invocation, context: &str, reason: String) -> ! {
    let world_ranks = vec![report::update(|status| status.rank) as c_int];
    let context =
        Context::for_one_call(0, Members { world_ranks, split: None, me: 0 }, context.to_owned());
    agreement::stop(&Record::new(call, context, Claim::default()), Problem::Invalid(reason))
}

/// Enters the collective, unless its arguments are invalid.
fn claimed(
    call: &Invocation,
    context: Arc<Context>,
    describe: impl FnOnce(&Context, &mut Claim) -> Checked,
) -> Arc<Record> {
    let mut claim = Claim::default();
    let validity = describe(&context, &mut claim);
    let record = Record::new(call, context, claim);
    validity.map_or_else(
        |reason| agreement::stop(&record, Problem::Invalid(reason)),
        |()| record.clone(),
    )
}

/// Waits for the other members, and gives the largest token among them.
fn agree(call: &Invocation, record: &Arc<Record>) -> u64 {
    activity::hold(call, record);
    let token = agreement::reach(record).token;
    activity::release();
    token
}

fn perform(call: &Invocation, record: Arc<Record>) -> Done {
    count(&record);
    let code = call.forward();
    activity::leave();
    Done(code, (code == SUCCESS).then_some(record))
}

fn count(record: &Record) {
    if record.context.members.me == 0 {
        report::CHECKED.fetch_add(1, Relaxed);
    }
}

impl Done {
    /// Follows the window, file or request that the call made for the same members.
    fn adopt(self, kind: Kind, handle: impl FnOnce() -> Handle) -> c_int {
        if let Some(record) = &self.1 {
            let members = record.context.members.clone();
            adopt(record, kind, handle(), context::child_id(record.collective, &members), members);
        }
        self.0
    }

    /// Follows the communicator that `output` now points to.
    fn adopt_communicator(self, output: Argument, token: u64) -> c_int {
        if let Some(record) = self.1.as_ref().filter(|_| output.handle_at() != ABI.comm_null)
            && let Some(members) = Members::of_communicator(output.handle_at())
        {
            let id =
                if token == 0 { context::child_id(record.collective, &members) } else { token };
            adopt(record, Kind::Communicator, output.handle_at(), id, members.into());
        }
        self.0
    }
}

fn adopt(record: &Record, kind: Kind, handle: Handle, id: u64, members: Arc<Members>) {
    let name = format!("the {} from {}", format!("{kind:?}").to_lowercase(), record.function.name);
    context::register(kind, handle, Context::new(id, members, name, Some(record.locate().clone())));
}

fn communicator(comm: Argument) -> (Kind, Handle) {
    (Kind::Communicator, comm.handle())
}

fn require_output(output: Argument) -> Checked {
    require!(!output.is_null(), "the argument for the new handle is null");
    Ok(())
}

fn require_intra(context: &Context) -> Checked {
    require!(context.members.split.is_none(), "it is not defined for an intercommunicator");
    Ok(())
}

fn rank_in(size: usize, name: &str, rank: i64) -> Checked<usize> {
    require!(
        (0..size as i64).contains(&rank),
        "{name} is {rank}, but the ranks are 0 to {}",
        size - 1
    );
    Ok(rank as usize)
}

/// Checks the collective that frees a window or closes a file.
fn dispose(call: &Invocation, kind: Kind, handle: Handle) -> c_int {
    let record = resolve(call, kind, handle).map(|context| claimed(call, context, |_, _| Ok(())));
    if let Some(record) = &record {
        agree(call, record);
    }
    context::forget(kind, handle);
    record.map_or_else(|| call.forward(), |record| perform(call, record).0)
}
