//! A mistake as one rank or one pair of ranks shows it, before it is put together with its like.

use std::collections::{BTreeMap, BTreeSet};

use misfire_protocol::check::ledger::Gap;
use misfire_protocol::check::{Kind, Note, RETURNED, Site};

use crate::job::in_order;
use crate::{Finding, Locate};

#[derive(Clone, Debug)]
pub struct Remark {
    pub kind: Kind,
    pub summary: String,
    pub communicator: Option<String>,
    pub deeds: Vec<Deed>,
    /// How many of the deeds, from the first, may be the one at fault.
    pub blamed: usize,
    pub count: Option<u64>,
    /// Where nothing but buffering prevents a deadlock: the most bytes that had to be buffered.
    pub buffered: Option<u64>,
    /// Of a handled error: the kind that it would have had.
    pub stands_for: Option<Kind>,
    /// Whether its deeds make sense only beside each other, so that its like are only counted.
    pub is_example: bool,
}

#[derive(Clone, Debug)]
pub struct Deed {
    pub rank: usize,
    pub did: String,
    pub site: Option<Site>,
}

impl Remark {
    pub fn new(kind: Kind, summary: String, deeds: Vec<Deed>) -> Self {
        Remark {
            kind,
            summary,
            communicator: None,
            blamed: deeds.len(),
            deeds,
            count: None,
            buffered: None,
            stands_for: None,
            is_example: false,
        }
    }

    /// Those that may be at fault.
    pub fn lines(&self, locate: Locate) -> BTreeSet<Option<String>> {
        self.deeds[..self.blamed].iter().map(|deed| deed.site.as_ref().and_then(locate)).collect()
    }

    pub fn of(rank: usize, note: &Note) -> Self {
        let deeds = note.deeds.iter().cloned().map(|(did, site)| Deed { rank, did, site });
        let remark = Remark::new(note.kind, note.summary.clone(), deeds.collect());
        Remark { blamed: 1, count: note.count, stands_for: note.stands_for, ..remark }
    }

    pub fn of_gap(gap: Gap, deed: Deed, count: u64) -> Self {
        let summary = format!("a call could not be judged, because {}", gap.cause());
        Remark { count: Some(count), ..Remark::new(Kind::Incomplete, summary, vec![deed]) }
    }

    pub fn handled(self) -> Self {
        let summary = format!("{}; {RETURNED}", self.summary);
        Remark { kind: Kind::HandledError, stands_for: Some(self.kind), summary, ..self }
    }
}

/// One finding for each kind and set of lines, whichever ranks were there, and one for each cause
/// of a gap.
pub fn merged(remarks: impl Iterator<Item = Remark>, locate: Locate) -> Vec<Finding> {
    let location = |deed: &Deed| deed.site.as_ref().and_then(locate);
    let mut alike: BTreeMap<_, Vec<Remark>> = BTreeMap::new();
    for remark in remarks {
        let cause = (remark.kind == Kind::Incomplete).then(|| remark.summary.clone());
        let lines = cause.is_none().then(|| remark.lines(locate));
        alike.entry((remark.kind, lines, cause)).or_default().push(remark);
    }
    let finding = |mut remarks: Vec<Remark>| {
        remarks.sort_by_key(|remark| Vec::from_iter(remark.deeds.iter().map(|deed| deed.rank)));
        let shown = if remarks[0].is_example { &remarks[..1] } else { &remarks[..] };
        let deeds = shown.iter().flat_map(|remark| &remark.deeds);
        let groups = in_order(deeds.map(|deed| (deed.rank, (deed.did.clone(), location(deed)))));
        Finding {
            communicator: remarks[0].communicator.clone(),
            count: remarks.iter().map(|remark| remark.count).sum(),
            ..Finding::new(remarks[0].kind, remarks[0].summary.clone(), groups)
        }
    };
    alike.into_values().map(finding).collect()
}
