//! Making and starting requests, and those that are left at the end (MPI 4.1, sections 3.7 and 3.9).

use std::collections::HashMap;
use std::ffi::c_int;
use std::sync::Arc;

use misfire_functions::Mode;
use misfire_protocol::check::log::Event;
use misfire_protocol::check::{Kind, Note, Problem};

use super::collective_call::{Done, count};
use super::{lifetime, substitutes};
use crate::agree::agreement;
use crate::agree::stop::stop;
use crate::base::supervisor::is_thorough;
use crate::interpose::abi::{ABI, Handle, SUCCESS};
use crate::interpose::argument::Argument;
use crate::interpose::invocation::Invocation;
use crate::model::claim::Claim;
use crate::model::context;
use crate::model::deed::Deed;
use crate::model::plan::Plan;
use crate::model::record::Record;
use crate::model::validity::Fault;
use crate::status::requests::{Operation, Request, table};
use crate::status::{activity, log};
use crate::vet::{arguments, buffers, faults, threads};

/// Comes before the library's call, which may be the one that finds the fault in it.
fn operation(deed: &Deed, plan: &Plan, record: Option<Arc<Record>>) -> Box<Operation> {
    let ticket = table().ticket();
    let posts = plan.posts.iter().filter(|post| !post.is_partitioned);
    log::add(posts.zip(0..).map(|(post, index)| Event::Post(ticket.slot(index), *post)));
    // A partition may be filled after the start, and a received one read before the end.
    let spans = if plan.is_partitioned() || !is_thorough() { &[] } else { &plan.spans[..] };
    Box::new(Operation {
        ticket,
        holds: buffers::hold(spans, deed).collect(),
        record,
        is_cancelled: false,
        is_known_complete: false,
        original: None,
    })
}

/// Gives up an operation that cannot be followed to its end.
pub fn abandon(plan: &Plan, operation: Operation) {
    log::add(plan.receive().filter(|receive| !receive.is_partitioned).map(|receive| {
        match operation.is_cancelled {
            true => Event::Disorder(receive.context),
            false => plan.matched(operation.ticket.slot(plan.posts.len() - 1), None),
        }
    }));
    for hold in operation.holds {
        hold.release();
    }
    table().give_back(operation.ticket);
}

/// Makes a call that stores a new request in `output`.
pub fn begin(call: &Invocation, output: Argument, deed: Deed, plan: Arc<Plan>) -> c_int {
    let is_persistent =
        call.function.mode == Mode::Persistent || call.function.name.ends_with("_init");
    if !is_persistent {
        buffers::check_free(call, deed.place, &plan.spans);
    }
    let operation = (!is_persistent).then(|| operation(&deed, &plan, None));
    // Partitioned transfers are matched once and for all. MPICH leaves an exchange's status unset.
    match plan.posts[..] {
        [post] if post.is_partitioned => {
            let slot = activity::own_slot();
            log::add([Event::Post(slot, post), Event::Matched(slot, post.peer, post.tag)]);
        }
        [.., receive] if receive.has_wildcard() && call.function.name.contains("sendrecv") => {
            log::add([Event::Disorder(receive.context)]);
        }
        _ => {}
    }
    let code = call.forward();
    match (code, operation) {
        (SUCCESS, operation) => track(output, Request { deed, plan, is_persistent, operation }),
        (_, Some(operation)) => {
            log::add(plan.context.as_ref().map(|context| Event::Disorder(context.id)));
            abandon(&plan, *operation);
        }
        (_, None) => {}
    }
    activity::tested(true);
    code
}

fn track(output: Argument, mut request: Request) {
    let mut handle = output.handle_at();
    if ABI.is_shared_request(handle) {
        match is_thorough().then(substitutes::take).flatten().zip(request.operation.as_mut()) {
            Some((substitute, operation)) => {
                operation.original = Some(std::mem::replace(&mut handle, substitute));
                output.handles().set_handle(0, substitute);
            }
            None => {
                return request.operation.into_iter().for_each(|it| abandon(&request.plan, *it));
            }
        }
    }
    table().insert(handle, request);
}

/// Makes a call of which nothing is followed but its request, if it has one.
pub fn unfollowed(call: &Invocation) -> c_int {
    match call.new_request().filter(|_| is_thorough() && lifetime::is_running()) {
        Some(output) => begin(call, output, Deed::of(call), Arc::default()),
        None => call.forward(),
    }
}

/// The handler of every call that has none of its own.
pub fn any_other(call: &Invocation) -> c_int {
    let mut spans = faults::insist(call, arguments::spans(call)).unwrap_or_default();
    if spans.is_empty() {
        return unfollowed(call);
    }
    let deed = Deed::of(call);
    buffers::measure(call, deed.place, &mut spans);
    if let Some(output) = call.new_request() {
        return begin(call, output, deed, Plan::touching(spans));
    }
    buffers::check_free(call, deed.place, &spans);
    call.forward()
}

pub fn track_collective(output: Argument, record: &Arc<Record>) {
    let deed = Deed::new(output.call(), record.locate());
    let plan = Plan::touching(record.claim.spans.clone());
    let is_persistent = record.function.mode == Mode::Persistent;
    if is_persistent {
        // Persistent collectives may be started in any order, so each numbers its own.
        Done(SUCCESS, Some(record.clone())).adopt(context::Kind::Request, || output.handle_at());
    } else {
        table().remember(record);
    }
    let operation = (!is_persistent).then(|| operation(&deed, &plan, Some(record.clone())));
    track(output, Request { deed, plan, is_persistent, operation });
}

pub fn start(call: &Invocation, [requests]: [Argument; 1]) -> c_int {
    requests.handles().iter_handles().for_each(|handle| start_one(call, handle));
    activity::follow(call)
}

fn start_one(call: &Invocation, handle: Handle) {
    let state = |request: &Request| {
        (request.deed, request.plan.clone(), request.is_persistent, request.operation.is_some())
    };
    let found = table().requests.get(&handle).map(state);
    let Some((deed, plan, is_persistent, is_active)) = found else {
        if is_thorough() && handle.is_unset_or(ABI.request_null) {
            faults::object(call, "the request is MPI_REQUEST_NULL".into());
        }
        return;
    };
    let record = context::find(context::Kind::Request, handle)
        .map(|context| Record::new(call, context, Claim::of(call.function).into()));
    if is_active || !is_persistent {
        let reason = if is_persistent {
            "is active already"
        } else {
            "is not persistent, or has been freed"
        };
        let reason = format!("the request {reason}");
        if let Some(record) = &record {
            stop(record, Problem::Invalid(reason));
        }
        if is_thorough() {
            faults::object(
                call,
                Fault::from(reason).after(format!("made it in {deed}"), deed.place),
            );
        }
        return;
    }
    if let Some(record) = &record {
        agreement::offer(record);
        count(record);
        table().remember(record);
    }
    plan.context.iter().for_each(|context| threads::enter_transfer(context));
    if !plan.is_partitioned() {
        buffers::check_free(call, call.place(), &plan.spans);
    }
    let operation = operation(&deed, &plan, record);
    table().requests.entry(handle).and_modify(|request| request.operation = Some(operation));
}

/// For `MPI_Finalize`.
pub fn require_all_complete() {
    let (open, _) = table().records();
    if let Some(record) = open.iter().min_by_key(|record| record.collective) {
        let how = "MPI is finalized while its request is active";
        stop(record, Problem::Unfinished(how.to_owned()));
    }
    let mut by_place: HashMap<_, (Deed, &str, u64)> = HashMap::new();
    {
        let table = table();
        let requests = table.active().map(|(request, _)| (request.deed, "its request is active"));
        let messages =
            table.messages.values().map(|(_, deed, _)| (*deed, "its message is not received"));
        for (deed, how) in requests.chain(messages) {
            by_place.entry((deed.function(), deed.place)).or_insert((deed, how, 0)).2 += 1;
        }
    }
    faults::publish(by_place.into_values().map(|(deed, how, count)| {
        let reason = format!("is never completed: MPI is finalized while {how}");
        Note {
            count: Some(count),
            ..faults::describe(&deed, Fault::new(Kind::NeverCompleted, reason))
        }
    }));
    substitutes::free_spare();
}
