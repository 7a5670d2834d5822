//! What is known of the ranks of one `MPI_COMM_WORLD`, and of those that they have spawned.

use std::collections::{BTreeMap, BTreeSet};

use misfire_protocol::check::{Call, CollectiveId, Context, Site, Stage, Status};

use crate::log::Awaited;
use crate::remark::{Remark, merged};
use crate::{Finding, Group, Kind};

/// Turns a site into `file:line`, or the best that can be had.
pub type Locate<'a> = &'a dyn Fn(&Site) -> Option<String>;

pub struct Job {
    /// Sorted by rank.
    pub ranks: Vec<Status>,
    /// By rank, for those whose log is read to its end: the operations that it waits for.
    pub(crate) awaited: BTreeMap<usize, Vec<Awaited>>,
    /// Those at which the user allows the ranks' calls to differ.
    pub(crate) waived: BTreeSet<CollectiveId>,
}

impl Job {
    pub fn new(ranks: Vec<Status>) -> Self {
        Job { ranks, awaited: BTreeMap::new(), waived: BTreeSet::new() }
    }

    pub fn id(&self) -> u64 {
        self.ranks[0].job
    }

    /// What is certainly wrong, however long the job were left to run.
    pub fn finding(&self, locate: Locate) -> Option<Finding> {
        merged(self.objections().map(|(_, objection)| objection), locate)
            .into_iter()
            .next()
            .or_else(|| self.mismatch(locate))
            .or_else(|| self.stuck_in_collectives(locate))
            .or_else(|| self.deadlock(locate))
    }

    pub(crate) fn objections(&self) -> impl Iterator<Item = (&Status, Remark)> {
        // A library answers an erroneous call at once, or at least once the others have made theirs.
        let waits = |it: &Status| !it.inside.is_empty() || it.polling || !it.trials.is_empty();
        let is_stuck = self.running().all(|status| status.stalled && waits(status));
        self.ranks.iter().filter_map(move |status| {
            let trial = status.trials.first().filter(|_| is_stuck).map(|trial| &trial.note);
            Some((status, Remark::of(status.rank, status.objection.as_ref().or(trial)?)))
        })
    }

    /// For a job that is over: a rank that left without a word has skipped `MPI_Finalize`.
    pub fn desertion(&self, locate: Locate) -> Option<Finding> {
        let failed = |status: &Status| {
            matches!(status.stage, Stage::Aborted)
                || matches!(status.stage, Stage::Exited(code) if code != 0)
        };
        let deserters = Vec::from_iter(
            self.ranks
                .iter()
                .filter(|status| status.stage == Stage::Exited(0))
                .map(|status| status.rank),
        );
        (!deserters.is_empty() && !self.ranks.iter().any(failed)).then(|| Finding {
            kind: Kind::Skipped,
            summary: format!(
                "{} exited without calling MPI_Finalize",
                crate::finding::ranks(&deserters)
            ),
            communicator: Some("MPI_COMM_WORLD".to_owned()),
            number: None,
            groups: grouped(deserters.iter().map(|rank| (*rank, self.whereabouts(*rank, locate)))),
            never_arrived: deserters,
            count: None,
            predictions: Vec::new(),
        })
    }

    /// Whether every rank has the checker, and they have met.
    pub fn is_whole(&self) -> bool {
        self.id() != 0 && self.ranks.len() == self.size()
    }

    pub fn size(&self) -> usize {
        self.ranks.iter().map(|status| status.size).max().unwrap_or_default()
    }

    pub fn is_running(&self) -> bool {
        self.running().next().is_some()
    }

    pub(crate) fn running(&self) -> impl Iterator<Item = &Status> {
        self.ranks
            .iter()
            .filter(|status| matches!(status.stage, Stage::Running | Stage::Finalizing))
    }

    pub(crate) fn is_halted(&self) -> bool {
        self.running().all(|status| status.halted)
    }

    /// Whether the finding is one for which no rank has to be stopped and asked where it is.
    pub(crate) fn is_fully_located(&self) -> bool {
        let is_local = self.objections().next().is_some() || self.disputed_collective().is_some();
        is_local && !self.awaits_latecomers()
    }

    pub(crate) fn status(&self, rank: usize) -> Option<&Status> {
        self.ranks
            .binary_search_by_key(&rank, |status| status.rank)
            .ok()
            .map(|index| &self.ranks[index])
    }

    pub(crate) fn context(&self, id: u64) -> Option<&Context> {
        self.ranks.iter().flat_map(|status| &status.contexts).find(|context| context.id == id)
    }

    pub(crate) fn members(&self, collective: CollectiveId) -> Vec<usize> {
        self.context(collective.context)
            .iter()
            .flat_map(|context| context.members.clone())
            .flatten()
            .collect()
    }

    pub(crate) fn name(&self, collective: CollectiveId, locate: Locate) -> Option<String> {
        let context = self.context(collective.context)?;
        let origin = context
            .made_at
            .as_ref()
            .and_then(locate)
            .map(|location| format!(", made at {location}"));
        Some(format!("{}{}", context.name, origin.unwrap_or_default()))
    }

    /// The members that are known not to have come to `collective`.
    pub(crate) fn absent(&self, collective: CollectiveId) -> Vec<usize> {
        let is_behind = |status: &Status| {
            status
                .entered
                .iter()
                .any(|(id, count)| *id == collective.context && *count < collective.number)
        };
        self.members(collective)
            .into_iter()
            .filter(|rank| self.status(*rank).is_some_and(is_behind))
            .collect()
    }

    /// What each of `ranks` is doing, and the operations that it waits for in vain.
    pub(crate) fn positions(&self, ranks: &[usize], locate: Locate) -> Vec<Group> {
        let deeds = |rank: usize| {
            let (mut own, location) = self.whereabouts(rank, locate);
            let mut others = Vec::new();
            let open =
                self.awaited.get(&rank).into_iter().flatten().filter(|it| !it.peers.is_empty());
            for Awaited { function, what, site, .. } in open {
                match own.strip_prefix("in ").is_some_and(|rest| rest.starts_with(function)) {
                    true => own = format!("{own}, {what}"),
                    false => others.push((
                        format!("with {function} pending, {what}"),
                        site.as_ref().and_then(locate),
                    )),
                }
            }
            others.dedup();
            [(own, location)].into_iter().chain(others).map(move |deed| (rank, deed))
        };
        grouped(ranks.iter().copied().flat_map(deeds))
    }

    /// What a rank is doing, and where.
    pub(crate) fn whereabouts(&self, rank: usize, locate: Locate) -> (String, Option<String>) {
        let Some(status) = self.status(rank) else {
            return ("without the checker".to_owned(), None);
        };
        let halted_at = || status.halted_at.as_ref().and_then(locate);
        let on = |call: &Call| {
            let name = self.context(call.collective.context).map_or("?", |context| &context.name);
            format!("{} on {name}", spelt(call))
        };
        let Some(inside) =
            status.inside.iter().max_by_key(|inside| (inside.held, inside.collective.is_some()))
        else {
            return match (status.stage, status.calls.iter().find(|call| call.open)) {
                (Stage::Finalized, _) => ("past MPI_Finalize".to_owned(), None),
                (Stage::Exited(code), _) => (format!("exited with status {code}"), None),
                (Stage::Aborted, _) => ("in MPI_Abort".to_owned(), None),
                (_, Some(call)) if status.polling => {
                    (format!("testing {}", on(call)), call.site.as_ref().and_then(locate))
                }
                _ if status.polling => ("testing a request".to_owned(), halted_at()),
                _ => ("outside MPI".to_owned(), halted_at()),
            };
        };
        let call = inside.collective.and_then(|collective| call_at(status, collective));
        let location = call
            .and_then(|call| call.site.as_ref())
            .or(inside.site.as_ref())
            .and_then(locate)
            .or_else(halted_at);
        match call {
            Some(call) if call.function == inside.function => {
                (format!("in {}", on(call)), location)
            }
            Some(call) => (format!("in {}, for {}", inside.function, on(call)), location),
            None => (format!("in {}", inside.function), location),
        }
    }
}

/// Says so, if the launcher started several ranks and each believes that it is alone. Jobs of one
/// rank that were launched one by one are all rank 0.
pub fn worlds_of_one(jobs: &[Job]) -> Option<String> {
    let alone = jobs.iter().flat_map(|job| &job.ranks).filter(|status| status.size == 1);
    let count = BTreeSet::from_iter(alone.filter_map(|status| status.launched_as)).len();
    (count > 1).then(|| {
        format!(
            "the launcher started {count} ranks, and each is rank 0 of a world of one\n\
             the program was built with another MPI than the launcher's; `ldd` shows which"
        )
    })
}

pub(crate) fn call_at(status: &Status, collective: CollectiveId) -> Option<&Call> {
    status.calls.iter().find(|call| call.collective == collective)
}

/// `MPI_Bcast(root=0, data=4 x MPI_INT)`.
pub(crate) fn spelt(call: &Call) -> String {
    let arguments = Vec::from_iter(
        call.arguments.iter().map(|argument| format!("{}={}", argument.name, argument.value)),
    );
    if arguments.is_empty() {
        call.function.clone()
    } else {
        format!("{}({})", call.function, arguments.join(", "))
    }
}

pub(crate) fn grouped(
    deeds: impl Iterator<Item = (usize, (String, Option<String>))>,
) -> Vec<Group> {
    let mut groups = in_order(deeds);
    groups.sort_by_key(|group| group.ranks[0]);
    groups
}

/// In the order in which each deed first comes.
pub(crate) fn in_order(
    deeds: impl Iterator<Item = (usize, (String, Option<String>))>,
) -> Vec<Group> {
    let mut groups: BTreeMap<_, (usize, BTreeSet<usize>)> = BTreeMap::new();
    for (order, (rank, deed)) in deeds.enumerate() {
        groups.entry(deed).or_insert((order, BTreeSet::new())).1.insert(rank);
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|(_, (order, _))| *order);
    let group =
        |((did, location), (_, ranks))| Group { ranks: Vec::from_iter(ranks), did, location };
    groups.into_iter().map(group).collect()
}
