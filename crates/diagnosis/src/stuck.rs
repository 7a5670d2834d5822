//! Findings about ranks that wait: deadlocks that can be proven, and hangs that cannot.
//!
//! Statuses are of different moments, so a proof rests only on what stays true. A rank that is held
//! at one turn and has not entered another stays so until its peers come, and a rank that is
//! finalizing enters nothing more.

use std::collections::BTreeMap;

use misfire_protocol::check::{FINALIZE, Stage, Status, Turn};

use crate::finding::ranks;
use crate::job::{call_at, grouped};
use crate::{Finding, Job, Kind, Locate};

impl Job {
    /// The sum of the ranks' progress, if none has made any lately and one is waiting in MPI.
    pub fn standstill(&self) -> Option<u64> {
        let waits = self.running().any(|status| !status.inside.is_empty() || status.polling);
        (waits && self.running().all(|status| status.quiet))
            .then(|| self.ranks.iter().map(|status| status.progress).sum())
    }

    /// Whether every rank is blocked in MPI, with nothing in sight that could release one.
    pub fn is_all_blocked(&self) -> bool {
        let is_blocked = |status: &Status| {
            let is_working = status.inside.iter().any(|inside| {
                !inside.held && inside.turn.is_some_and(|turn| self.absent(turn).is_empty())
            });
            !status.inside.is_empty()
                && !is_working
                && !status.threaded
                && !status.waits_on_outside
                && status.unchecked == 0
        };
        self.running().all(is_blocked)
    }

    /// Each turn that a rank has entered and not finished, with such a rank and its function.
    fn open_turns(&self) -> BTreeMap<Turn, &str> {
        let open = self.ranks.iter().flat_map(|status| &status.calls).filter(|call| call.open);
        open.map(|call| (call.turn, call.function.as_str())).collect()
    }

    /// The ranks that wait, directly or not, on ranks that wait on them.
    fn circle(&self, trusts: impl Fn(&Status) -> bool) -> BTreeMap<usize, Turn> {
        let held_at = |status: &Status| status.inside.iter().find(|inside| inside.held)?.turn;
        let mut held = BTreeMap::from_iter(
            self.ranks
                .iter()
                .filter(|status| trusts(status))
                .filter_map(|status| Some((status.rank, held_at(status)?))),
        );
        let mut absent = BTreeMap::new();
        for turn in held.values() {
            absent.entry(*turn).or_insert_with(|| self.absent(*turn));
        }
        loop {
            let stuck =
                BTreeMap::from_iter(absent.iter().map(|(turn, ranks)| {
                    (*turn, ranks.iter().any(|rank| held.contains_key(rank)))
                }));
            let before = held.len();
            held.retain(|_, turn| stuck[turn]);
            if held.len() == before {
                return held;
            }
        }
    }

    pub(crate) fn deadlock(&self, locate: Locate) -> Option<Finding> {
        let is_final = |rank: &usize| {
            self.status(*rank)
                .is_some_and(|status| matches!(status.stage, Stage::Finalizing | Stage::Finalized))
        };
        // A rank that is finalizing may be about to take its last turn on the world.
        let skipped =
            self.open_turns().into_iter().filter(|(_, function)| *function != FINALIZE).find_map(
                |(turn, function)| {
                    let gone = Vec::from_iter(self.absent(turn).into_iter().filter(is_final));
                    (!gone.is_empty()).then(|| {
                        (turn, format!("{} skipped {function} and called {FINALIZE}", ranks(&gone)))
                    })
                },
            );
        match skipped {
            Some((turn, summary)) => {
                Some(self.waiting(Kind::Skipped, summary, Some(turn), self.members(turn), locate))
            }
            None => self.order(self.circle(|status| !status.threaded), locate),
        }
    }

    fn order(&self, circle: BTreeMap<usize, Turn>, locate: Locate) -> Option<Finding> {
        let turn = *circle.values().next()?;
        let summary =
            "the ranks wait for each other, in collectives that they call in a different order"
                .to_owned();
        Some(self.waiting(Kind::Order, summary, Some(turn), circle.into_keys().collect(), locate))
    }

    /// Where every rank is, for a job that has stood still for too long.
    pub fn hang(&self, locate: Locate) -> Finding {
        if let Some(finding) = self.order(self.circle(|_| true), locate) {
            return finding;
        }
        let mut awaited = Vec::from_iter(self.open_turns());
        awaited.sort_by_key(|(turn, function)| (*function == FINALIZE, turn.number));
        let awaited = awaited.into_iter().find(|(turn, _)| !self.not_seen_at(*turn).is_empty());
        let summary = match awaited {
            Some((turn, function)) => format!(
                "the job hangs: {} never arrived at {function}",
                ranks(&self.not_seen_at(turn))
            ),
            None => "the job hangs".to_owned(),
        };
        self.waiting(
            Kind::Hang,
            summary,
            awaited.map(|(turn, _)| turn),
            (0..self.ranks[0].size).collect(),
            locate,
        )
    }

    /// Also the members that have no count for its context, such as a group that is yet to meet.
    fn not_seen_at(&self, turn: Turn) -> Vec<usize> {
        let has_come = |status: &Status| {
            call_at(status, turn).is_some()
                || status
                    .entered
                    .iter()
                    .any(|(id, count)| *id == turn.context && *count >= turn.number)
        };
        self.members(turn)
            .into_iter()
            .filter(|rank| !self.status(*rank).is_some_and(has_come))
            .collect()
    }

    fn waiting(
        &self,
        kind: Kind,
        summary: String,
        turn: Option<Turn>,
        shown: Vec<usize>,
        locate: Locate,
    ) -> Finding {
        Finding {
            kind,
            summary,
            communicator: turn.and_then(|turn| self.name(turn, locate)),
            number: turn.filter(|turn| turn.is_ordered()).map(|turn| turn.number),
            groups: grouped(shown.into_iter().map(|rank| (rank, self.whereabouts(rank, locate)))),
            never_arrived: turn.map(|turn| self.not_seen_at(turn)).unwrap_or_default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use misfire_protocol::check::{Call, Context, Inside};

    use super::*;

    /// A rank of two that is held at the first turn of `context`, with these counts for 7 and 8.
    fn held(rank: usize, context: u64, entered: &[(u64, u64)]) -> Status {
        let (turn, function) = (Turn { context, number: 1 }, "MPI_Barrier".to_owned());
        Status {
            rank,
            size: 2,
            inside: vec![Inside {
                function: function.clone(),
                site: None,
                turn: Some(turn),
                held: true,
            }],
            calls: vec![Call { turn, function, open: true, ..Call::default() }],
            contexts: vec![Context {
                id: context,
                name: format!("c{context}"),
                made_at: None,
                members: vec![0..=1],
            }],
            entered: entered.to_vec(),
            ..Status::default()
        }
    }

    fn kind(first: &Status, second: Status) -> Option<Kind> {
        Job::new(vec![first.clone(), second]).finding(&|_| None).map(|finding| finding.kind)
    }

    #[test]
    fn only_what_stays_true_proves_a_deadlock() {
        let first = held(0, 7, &[(7, 1), (8, 0)]);
        let crossed = held(1, 8, &[(7, 0), (8, 1)]);
        assert_eq!(kind(&first, crossed.clone()), Some(Kind::Order));
        // Another thread may come.
        assert_eq!(kind(&first, Status { threaded: true, ..crossed.clone() }), None);
        // The first status is out of date: the second rank has been there, and may have freed it.
        assert_eq!(kind(&first, held(1, 8, &[(7, 1), (8, 1)])), None);
        assert_eq!(kind(&first, held(1, 8, &[(8, 1)])), None);

        let elsewhere = Status { inside: Vec::new(), calls: Vec::new(), ..crossed };
        assert_eq!(kind(&first, elsewhere.clone()), None);
        assert_eq!(
            kind(&first, Status { stage: Stage::Finalizing, ..elsewhere }),
            Some(Kind::Skipped)
        );
    }
}
