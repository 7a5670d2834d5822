//! Checks buffers against the memory that they are in, and against those that are in flight.

use std::sync::Mutex;

use misfire_protocol::check::Kind;
use misfire_protocol::check::log::BufferUse;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::base::locked;
use crate::interpose::invocation::Invocation;
use crate::interpose::memory::Home;
use crate::interpose::site::Place;
use crate::model::deed::Deed;
use crate::model::in_flight::{self, Hold};
use crate::model::span::Span;
use crate::model::validity::Fault;
use crate::status::log;
use crate::vet::faults;

/// Of the variables that pass through one argument, this many are looked up whatever their size.
const VARIABLES_PER_ARGUMENT: usize = 8;
const GROWTHS_PER_ARGUMENT: usize = 32;
const BLOCKING_SENDS: [&str; 4] = ["MPI_Send", "MPI_Bsend", "MPI_Rsend", "MPI_Ssend"];

/// Finds each one's home. It gives false if one is known not to fit there.
pub fn measure(call: &Invocation, place: Place, spans: &mut [Span]) -> bool {
    let (mut all_fit, mut home) = (true, Home::Unknown);
    for span in spans {
        if !home.contains(span.run.start as usize) {
            home = Home::of(span.run.start as usize);
        }
        span.home = home.clone();
        if let Some((offset, size)) = span.overrun() {
            let complaint = span.reach.complaint(offset, size, "a heap block");
            let reason =
                format!("overruns {}: it is {complaint}", call.argument(span.position).name());
            faults::note(&Deed::new(call, place), Fault::new(Kind::BufferOverrun, reason));
            all_fit = false;
        } else if matches!(home, Home::Stack(_) | Home::Static(_)) && is_news(place, span) {
            log_variable(call, place, span);
        }
    }
    all_fit
}

/// Looking a variable up takes an unwinding and a file, so each argument gets only so many.
fn is_news(place: Place, span: &Span) -> bool {
    #[derive(Default)]
    struct Seen {
        uses: Vec<(i64, u64)>,
        furthest: i64,
    }
    static SEEN: Mutex<FxHashMap<(Place, usize), Seen>> =
        Mutex::new(FxHashMap::with_hasher(FxBuildHasher));
    let mut seen = locked(&SEEN);
    let Seen { uses, furthest } = seen.entry((place, span.position)).or_default();
    let (this, end) = ((span.run.start, span.elements.pattern), span.reach.whole.end);
    let is_news = end / 2 >= (*furthest).max(1)
        || end > *furthest && uses.len() < GROWTHS_PER_ARGUMENT
        || uses.len() < VARIABLES_PER_ARGUMENT && !uses.contains(&this);
    if is_news {
        uses.push(this);
        *furthest = end.max(*furthest);
    }
    is_news
}

fn log_variable(call: &Invocation, place: Place, span: &Span) {
    let Some(address) = span.home.address(span.run.start as usize) else { return };
    log::add_buffer(BufferUse {
        function: call.function.name.to_owned(),
        did: Deed::new(call, place).to_string(),
        site: place.site(),
        parameter: call.argument(span.position).name().to_owned(),
        address,
        reach: span.reach.clone(),
        elements: span.elements.clone(),
        bytes: span.bytes,
    });
}

#[inline]
pub fn check_free(call: &Invocation, place: Place, spans: &[Span]) {
    if !in_flight::is_empty() {
        check_against_held(call, place, spans);
    }
}

fn check_against_held(call: &Invocation, place: Place, spans: &[Span]) {
    // One that overruns has been reported for that.
    let mut fitting = spans.iter().filter(|span| span.overrun().is_none());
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
