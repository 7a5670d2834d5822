//! The buffers that belong to MPI, because an operation on them has begun and is not complete.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use misfire_protocol::check::Kind;
use misfire_protocol::check::intervals::{Intervals, Key};
use misfire_protocol::check::typemap::{Copies, Footprint};

use crate::base::Brief;
use crate::interpose::memory::Watched;
use crate::model::deed::Deed;
use crate::model::layout::Layout;
use crate::model::span::Span;
use crate::model::validity::{Checked, Fault};

struct Held {
    deed: Deed,
    layout: Arc<Layout>,
    copies: Copies,
    watched: Watched,
    fingerprint: Option<u64>,
}

struct Table {
    /// Those that are read and those that are written.
    held: [Intervals<Held>; 2],
    issued: u64,
}

static TABLE: Brief<Table> =
    Brief::new(Table { held: [Intervals::new(), Intervals::new()], issued: 0 });
static IS_EMPTY: AtomicBool = AtomicBool::new(true);

/// It has to be given back with [`release`](Self::release). Only the first time counts.
#[derive(Clone, Copy)]
pub struct Hold {
    key: Key,
    writes: bool,
}

impl Held {
    #[inline]
    fn footprint(&self) -> Footprint<'_> {
        self.layout.map.footprint(self.copies).expect("a span has a byte")
    }
}

#[inline]
pub fn is_empty() -> bool {
    IS_EMPTY.load(Relaxed)
}

#[inline]
pub fn require_free(span: &Span) -> Checked {
    let (table, own) = (TABLE.lock(), span.footprint());
    let clash = |writes: bool| {
        let mut near = table.held[usize::from(writes)].meeting(own.bounds());
        near.find(|other| other.footprint().shared(own).is_some()).map(|it| (writes, it.deed))
    };
    let found = clash(true).or_else(|| span.writes.then(|| clash(false))?);
    let Some((writes, other)) = found else { return Ok(()) };
    drop(table);
    let verb = |writes: bool| if writes { "writes" } else { "reads" };
    let (own, theirs, function) = (verb(span.writes), verb(writes), other.function());
    let reason = format!("{own} memory that a pending {function} {theirs}");
    Err(Fault::new(Kind::BufferOverlap, reason).after(format!("{other} is pending"), other.place))
}

impl Hold {
    pub fn new(span: &Span, deed: &Deed) -> Self {
        let (watched, footprint) = (span.home.watch(), span.footprint());
        let fingerprint = (!span.writes).then(|| watched.fingerprint(footprint)).flatten();
        let (layout, copies) = (span.layout.clone(), span.copies);
        let entry = Held { deed: *deed, layout, copies, watched, fingerprint };
        let Table { held, issued } = &mut *TABLE.lock();
        *issued += 1;
        IS_EMPTY.store(false, Relaxed);
        let key = held[usize::from(span.writes)].insert(footprint.bounds(), *issued, entry);
        Hold { key, writes: span.writes }
    }

    pub fn is_held(self) -> bool {
        TABLE.lock().held[usize::from(self.writes)].get(self.key).is_some()
    }

    /// Whether it only reads these very bytes, and is still held.
    pub fn covers(self, span: &Span) -> bool {
        let is_same = |it: &Held| it.copies == span.copies && Arc::ptr_eq(&it.layout, &span.layout);
        !self.writes && !span.writes && TABLE.lock().held[0].get(self.key).is_some_and(is_same)
    }

    fn take(self) -> Option<Held> {
        let Table { held, .. } = &mut *TABLE.lock();
        let entry = held[usize::from(self.writes)].remove(self.key);
        IS_EMPTY.store(held.iter().all(Intervals::is_empty), Relaxed);
        entry
    }

    /// For an operation whose end the program will not learn of.
    pub fn abandon(self) {
        self.take();
    }

    /// Gives the call whose buffer the program has tampered with, if it has, and how.
    pub fn release(self) -> Option<(Deed, &'static str)> {
        let held = self.take()?;
        if held.watched.is_freed() {
            return Some((held.deed, "freed"));
        }
        match (held.fingerprint?, held.watched.fingerprint(held.footprint())) {
            (_, None) => Some((held.deed, "freed")),
            (before, Some(now)) => (before != now).then_some((held.deed, "changed")),
        }
    }
}
