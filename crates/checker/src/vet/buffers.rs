//! Checks buffers against the memory that they are in, and against those that are in flight.

use misfire_protocol::check::Kind;

use crate::interpose::invocation::Invocation;
use crate::interpose::memory::{Home, copy};
use crate::interpose::site::Place;
use crate::model::deed::Deed;
use crate::model::in_flight::{self, Hold};
use crate::model::span::Span;
use crate::model::validity::Fault;
use crate::status::log;
use crate::vet::{faults, variables};

const BLOCKING_SENDS: [&str; 4] = ["MPI_Send", "MPI_Bsend", "MPI_Rsend", "MPI_Ssend"];

/// Finds each one's home. It gives false if one is known not to fit there.
pub fn measure(call: &Invocation, place: Place, spans: &mut [Span]) -> bool {
    let mut home = Home::Unknown;
    for span in &mut *spans {
        let address = span.reach.anchor as usize;
        if !home.bytes().is_some_and(|bytes| bytes.contains(&address)) {
            home = Home::of(call, address);
        }
        span.home = home.clone();
        if span.overrun().is_some() {
            span.home.widen(address);
        }
        variables::log_use(call, place, span);
    }
    let mut all_fit = true;
    for (span, (offset, size)) in spans.iter().filter_map(|span| Some((span, span.overrun()?))) {
        let complaint = span.reach.complaint(offset, size, span.home.noun());
        let reason = format!("overruns {}: it is {complaint}", call.argument(span.position).name());
        let fault = Fault::new(Kind::BufferOverrun, reason);
        // The supervisor may know the variable's name.
        log::flush();
        match would_do_harm(span) {
            true => faults::object(call, fault),
            false => faults::note(&Deed::new(call, place), fault),
        }
        all_fit = false;
    }
    all_fit
}

/// For one that overruns: whether the library could corrupt memory, or crash.
fn would_do_harm(span: &Span) -> bool {
    let bounds = span.footprint().bounds();
    let is_readable = |address: i64| copy::bytes_at::<1>(address as usize).is_some();
    span.is_touched && (span.writes || ![bounds.start, bounds.end - 1].into_iter().all(is_readable))
}

#[inline]
pub fn check_free(call: &Invocation, place: Place, spans: &[Span]) {
    if !in_flight::is_empty() {
        check_against_held(call, place, spans);
    }
}

fn check_against_held(call: &Invocation, place: Place, spans: &[Span]) {
    // One that overruns has been reported for that.
    let mut fitting = spans.iter().filter(|span| span.is_touched && span.overrun().is_none());
    if let Err(mut fault) = fitting.try_for_each(in_flight::require_free) {
        // BLACS posts the receive for a reply first, and the reply cannot come before the send.
        if BLOCKING_SENDS.contains(&call.function.name.trim_end_matches("_c")) {
            fault.kind = Kind::EarlyReceive;
            fault.reason += "; that is safe only if its data is a reply to this send";
        }
        faults::note(&Deed::new(call, place), fault);
    }
}

pub fn hold<'a>(spans: &'a [Span], deed: &'a Deed) -> impl Iterator<Item = Hold> {
    spans.iter().filter(|span| span.overrun().is_none()).map(|span| Hold::new(span, deed))
}

/// `call` is the one that completes their operations.
pub fn release(call: &Invocation, holds: impl IntoIterator<Item = Hold>) {
    for (deed, how) in holds.into_iter().filter_map(Hold::release) {
        let fault =
            Fault::new(Kind::BufferChanged, format!("has its buffer {how} before it is complete"));
        faults::note(
            &deed,
            fault.after(format!("completed it in {}", call.function.name), call.place()),
        );
    }
}
