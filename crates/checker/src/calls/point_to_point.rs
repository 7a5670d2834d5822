//! Sends, receives and probes (MPI 4.1, chapters 3 and 4). Each is logged, and made as it came.

use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use misfire_functions::{Kind, Mode, Role};
use misfire_protocol::check::log::{ANY, Direction, Event, Post, Slot};

use smallvec::SmallVec;

use super::requests;
use crate::interpose::abi::{ABI, ANY_TAG, SUCCESS};
use crate::interpose::argument::Argument;
use crate::interpose::invocation::Invocation;
use crate::interpose::site::Place;
use crate::interpose::statuses::Statuses;
use crate::model::buffer::Amount;
use crate::model::context::{self, Context};
use crate::model::deed::Deed;
use crate::model::plan::Plan;
use crate::model::span;
use crate::model::validity::{Checked, require};
use crate::status::activity::{self, Awaits};
use crate::status::{log, report, requests::table};
use crate::vet::arguments::{self, rank_in};
use crate::vet::memo::Memo;
use crate::vet::tag_bound::LARGEST_TAG;
use crate::vet::{buffers, faults, threads};

thread_local! {
    static PLANS: Memo<Arc<Plan>> = const { Memo::new() };
}

/// Whether a buffer for buffered sends has ever been attached.
static HAS_BUFFER: AtomicBool = AtomicBool::new(false);

/// One direction of a call. A probe has no buffer.
#[derive(Clone, Copy)]
struct Half<'a> {
    direction: Direction,
    buffer: Option<Argument<'a>>,
    peer: Argument<'a>,
    tag: Argument<'a>,
}

pub fn one_way(call: &Invocation, [buf]: [Argument; 1], direction: Direction) -> c_int {
    run(call, || {
        let peer = call.argument_that(|role| matches!(role, Role::Source | Role::Target));
        let peer = peer.expect("it has a far end");
        plan(call, &[Half { direction, buffer: Some(buf), peer, tag: peer.next() }])
    })
}

pub fn exchange(call: &Invocation, [dest, source]: [Argument; 2]) -> c_int {
    run(call, || {
        let sent = call.argument(0);
        let received = call.argument_that(|role| role == Role::ReceiveBuffer).unwrap_or(sent);
        let halves = [(Direction::Send, sent, dest), (Direction::Receive, received, source)];
        plan(
            call,
            &halves.map(|(direction, buffer, peer)| Half {
                direction,
                buffer: Some(buffer),
                peer,
                tag: peer.next(),
            }),
        )
    })
}

pub fn attach(call: &Invocation) -> c_int {
    HAS_BUFFER.store(true, Relaxed);
    requests::any_other(call)
}

#[inline]
fn planned(
    call: &Invocation,
    place: Place,
    make: impl FnOnce() -> Checked<Arc<Plan>>,
) -> Arc<Plan> {
    let plan = Memo::get_or_make(&PLANS, (call, place), |plan| &plan.spans, make);
    let plan = faults::insist(call, plan).unwrap_or_else(|| {
        // The user allows the fault, and what the library makes of it is anyone's guess.
        log::add(communicator(call).map(|context| Event::Disorder(context.id)));
        Arc::default()
    });
    match &plan.context {
        Some(context) => threads::enter_transfer(context),
        None => report::count_unchecked(),
    }
    plan
}

fn communicator(call: &Invocation) -> Option<Arc<Context>> {
    let comm = call.argument_that(|role| role == Role::Comm)?;
    context::find(context::Kind::Communicator, comm.handle())
}

fn plan(call: &Invocation, halves: &[Half]) -> Checked<Arc<Plan>> {
    arguments::require_valid(call)?;
    let (place, context) = (call.place(), communicator(call));
    let partitions = call.argument_named("partitions");
    let mut plan = Plan {
        is_logged: context.is_some() && partitions.is_none(),
        partitions: partitions.map(Argument::number),
        ..Plan::default()
    };
    for Half { direction, buffer, peer, tag } in halves.iter().copied() {
        let is_any_tag = tag.role() == Role::ReceiveTag && tag.int() == ANY_TAG;
        require!(
            is_any_tag || (0..=*LARGEST_TAG).contains(&tag.int()),
            "{} is {}, but this library's tags are 0 to {}",
            tag.name(),
            tag.int(),
            *LARGEST_TAG
        );
        if peer.int() == ABI.proc_null {
            continue;
        }
        let is_buffered =
            direction == Direction::BufferedSend && call.function.mode != Mode::Persistent;
        require!(!is_buffered || HAS_BUFFER.load(Relaxed), "no buffer has been attached");
        let amount = match (buffer, partitions) {
            (Some(_), Some(partitions)) => {
                let (count, datatype) = (partitions.next(), partitions.next().next());
                Amount::new(
                    "",
                    count.number().saturating_mul(partitions.number()),
                    datatype.handle(),
                )?
            }
            (Some(buffer), None) => Amount::of("", buffer.next(), buffer.next().next())?,
            (None, _) => Amount::default(),
        };
        if let Some(span) = buffer.map_or(Ok(None), |buffer| amount.span("", buffer, 0, 1))? {
            // `MPI_Sendrecv_replace` has one buffer for both.
            plan.spans.retain(|other| other.position != span.position);
            plan.spans.push(span.written(!direction.sends()));
        }
        let Some(context) = &context else { continue };
        let peers = context.members.peers();
        let (elements, bytes) = amount.contents();
        plan.posts.push(Post {
            direction,
            context: context.id,
            peer: match peer.role() == Role::Source && peer.int() == ABI.any_source {
                true => ANY,
                false => peers[rank_in(peers.len(), peer.name(), peer.number())?],
            },
            tag: if is_any_tag { ANY } else { tag.int() },
            origin: log::origin((call.function.name, place), context, elements),
            bytes,
            is_partitioned: partitions.is_some(),
        });
    }
    if buffers::measure(call, place, &mut plan.spans) {
        span::require_apart(&plan.spans, "that needs MPI_Sendrecv_replace")?;
    }
    Ok(Arc::new(Plan { context, ..plan }))
}

#[inline]
fn run(call: &Invocation, make: impl FnOnce() -> Checked<Arc<Plan>>) -> c_int {
    let place = call.place();
    let plan = planned(call, place, make);
    if let Some(request) = call.new_request() {
        return requests::begin(call, request, Deed::new(call, place), plan);
    }
    buffers::check_free(call, place, &plan.spans);
    let first = activity::own_slot();
    match plan.posts[..] {
        [post] => log::add([Event::Block(first, post)]),
        [send, receive] => log::add([
            Event::Post(first, send),
            Event::Block(first + 1, receive),
            Event::Waited(first),
        ]),
        _ => {}
    }
    let end = first + plan.posts.len() as Slot;
    let slots = SmallVec::from_buf_and_len([first, first + 1, 0, 0], plan.posts.len());
    activity::wait(call, place, None, Awaits { slots, any: false, more: !plan.is_logged });
    let code = match plan.receive().filter(|receive| receive.has_wildcard()) {
        Some(_) => forward_matching(call, &plan, |matched| log::add([matched(end - 1)])),
        None => call.forward(),
    };
    activity::leave();
    code
}

/// `then` is told how to log what the plan's receive has matched.
fn forward_matching(
    call: &Invocation,
    plan: &Plan,
    then: impl FnOnce(&dyn Fn(Slot) -> Event),
) -> c_int {
    let statuses = Statuses::of(call, 1);
    let code = statuses.as_ref().map_or(call, |statuses| &statuses.call).forward();
    then(&|slot| plan.matched(slot, statuses.as_ref().map(|statuses| statuses.source_and_tag(0))));
    code
}

pub fn probe(call: &Invocation, [source, tag]: [Argument; 2], direction: Direction) -> c_int {
    let place = call.place();
    let plan =
        planned(call, place, || plan(call, &[Half { direction, buffer: None, peer: source, tag }]));
    let (flag, message) = (call.argument_named("flag"), call.argument_named("message"));
    let has_found = || flag.is_none_or(|flag| flag.output() != 0);
    let ticket = message.filter(|_| !plan.posts.is_empty()).map(|_| table().ticket());
    let slot = ticket.map_or_else(activity::own_slot, |ticket| ticket.slot(0));
    let post = plan.receive().copied();
    if flag.is_none() {
        log::add(post.map(|post| Event::Block(slot, post)));
        let slots = post.iter().map(|_| slot).collect();
        activity::wait(call, place, None, Awaits { slots, any: false, more: !plan.is_logged });
    }
    let code = match post.filter(|_| ticket.is_some()) {
        None => call.forward(),
        Some(post) => forward_matching(call, &plan, |matched| {
            let posted = flag.map(|_| Event::Post(slot, post));
            log::add(
                has_found()
                    .then(|| posted.into_iter().chain([matched(slot)]))
                    .into_iter()
                    .flatten(),
            );
        }),
    };
    match ticket.zip(message) {
        Some((ticket, message)) if code == SUCCESS && has_found() => {
            table().messages.insert(message.handle_at(), (ticket, Deed::new(call, place), plan));
        }
        Some((ticket, _)) => table().give_back(ticket),
        None => {}
    }
    activity::tested(has_found());
    code
}

/// `MPI_Mrecv` and `MPI_Imrecv`.
pub fn receive_probed(call: &Invocation, [buf, count, datatype, message]: [Argument; 4]) -> c_int {
    let (deed, handle) = (Deed::of(call), message.handle_at());
    let probed = table().messages.remove(&handle);
    let check = || {
        arguments::require_valid(call)?;
        require!(!handle.is_unset_or(ABI.null(Kind::Message).0), "message is MPI_MESSAGE_NULL");
        if handle == ABI.message_no_proc {
            return Ok(Vec::new());
        }
        let amount = Amount::of("", count, datatype)?;
        let mut spans = Vec::from_iter(amount.span("", buf, 0, 1)?);
        buffers::measure(call, deed.place, &mut spans);
        if let Some((ticket, _, plan)) = &probed
            && let Some(context) = &plan.context
        {
            let (elements, bytes) = amount.contents();
            let origin = log::origin((deed.function(), deed.place), context, elements);
            log::add([Event::Fill(ticket.slot(0), origin, bytes)]);
        }
        Ok(spans)
    };
    let spans = faults::insist(call, check()).unwrap_or_default();
    probed.into_iter().for_each(|(ticket, ..)| table().give_back(ticket));
    match call.function.mode {
        Mode::Blocking => {
            buffers::check_free(call, deed.place, &spans);
            activity::follow(call)
        }
        _ => requests::begin(call, message.next(), deed, Plan::touching(spans)),
    }
}
