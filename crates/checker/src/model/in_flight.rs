//! The buffers that belong to MPI, because an operation on them has begun and is not complete.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use misfire_protocol::check::Kind;

use crate::base::Brief;
use crate::interpose::memory::Watched;
use crate::model::deed::Deed;
use crate::model::span::Span;
use crate::model::validity::{Checked, Fault};

/// A start, and a number that tells equal ones apart.
type Key = (i64, u64);

struct Table {
    /// Those that are read and those that are written, each with its end.
    held: [BTreeMap<Key, (i64, Deed)>; 2],
    issued: u64,
}

static TABLE: Brief<Table> =
    Brief::new(Table { held: [BTreeMap::new(), BTreeMap::new()], issued: 0 });
static IS_EMPTY: AtomicBool = AtomicBool::new(true);

/// It has to be given back with [`release`](Self::release).
pub struct Hold {
    key: Key,
    writes: bool,
    watched: Option<Watched>,
    fingerprint: Option<u64>,
}

#[inline]
pub fn is_empty() -> bool {
    IS_EMPTY.load(Relaxed)
}

/// Only the nearest is looked at, so one that is nested in another may hide it.
#[inline]
pub fn require_free(span: &Span) -> Checked {
    if span.run.is_empty() {
        return Ok(());
    }
    let table = TABLE.lock();
    let clash = |writes: bool| {
        let (_, (end, deed)) = table.held[usize::from(writes)].range(..(span.run.end, 0)).last()?;
        (*end > span.run.start && (writes || span.writes)).then_some((writes, *deed))
    };
    let Some((writes, other)) = clash(true).or_else(|| clash(false)) else { return Ok(()) };
    drop(table);
    let verb = |writes: bool| if writes { "writes" } else { "reads" };
    let (own, theirs, function) = (verb(span.writes), verb(writes), other.function());
    let reason = format!("{own} memory that a pending {function} {theirs}");
    Err(Fault::new(Kind::BufferOverlap, reason).after(format!("{other} is pending"), other.place))
}

impl Hold {
    pub fn new(span: &Span, deed: &Deed) -> Self {
        let watched = span.home.watch(span.run.start as usize..span.run.end as usize);
        let fingerprint = watched.as_ref().filter(|_| !span.writes).and_then(Watched::fingerprint);
        let Table { held, issued } = &mut *TABLE.lock();
        *issued += 1;
        let key = (span.run.start, *issued);
        held[usize::from(span.writes)].insert(key, (span.run.end, *deed));
        IS_EMPTY.store(false, Relaxed);
        Hold { key, writes: span.writes, watched, fingerprint }
    }

    /// Gives the call whose buffer the program has tampered with, if it has, and how.
    pub fn release(self) -> Option<(Deed, &'static str)> {
        let Table { held, .. } = &mut *TABLE.lock();
        let (_, deed) = held[usize::from(self.writes)].remove(&self.key)?;
        IS_EMPTY.store(held.iter().all(BTreeMap::is_empty), Relaxed);
        let watched = self.watched?;
        if watched.is_freed() {
            return Some((deed, "freed"));
        }
        (self.fingerprint? != watched.fingerprint()?).then_some((deed, "changed"))
    }
}
