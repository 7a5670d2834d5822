//! Findings about one collective: its ranks disagree, or one of them has it wrong.

use std::collections::{BTreeMap, BTreeSet};

use misfire_protocol::check::{Call, CollectiveId, FINALIZE, Problem, Status};

use crate::finding::ranks;
use crate::job::{call_at, grouped, spelt};
use crate::remark::{Deed, Remark};
use crate::{Finding, Job, Kind, Locate};

impl Job {
    /// The earliest, since a later one may only follow from it.
    pub(crate) fn disputed_collective(&self) -> Option<CollectiveId> {
        self.disputed().into_iter().min_by_key(|collective| collective.number)
    }

    pub(crate) fn disputed(&self) -> BTreeSet<CollectiveId> {
        let mut disputed = BTreeSet::from_iter(
            self.ranks.iter().filter_map(|status| Some(status.trouble.as_ref()?.collective)),
        );
        // Ranks that are blocked in other calls never read the digests that would tell them.
        let mut hashes = BTreeMap::new();
        for call in self
            .ranks
            .iter()
            .flat_map(|status| &status.calls)
            .filter(|call| call.collective.is_ordered() && call.hash.is_some())
            .filter(|call| !self.waived.contains(&call.collective))
        {
            if *hashes.entry(call.collective).or_insert(call.hash) != call.hash {
                disputed.insert(call.collective);
            }
        }
        disputed
    }

    fn calls_at(&self, collective: CollectiveId) -> Vec<(usize, &Call)> {
        self.ranks
            .iter()
            .filter_map(|status| Some((status.rank, call_at(status, collective)?)))
            .collect()
    }

    pub(crate) fn awaits_latecomers(&self) -> bool {
        // Ranks that make the same mistake do so at about the same time.
        let may_object = |status: &Status| status.objection.is_none() && !status.quiet;
        if self.objections().next().is_some() {
            return self.running().any(may_object);
        }
        self.disputed_collective().is_some_and(|collective| {
            self.calls_at(collective).len() < self.members(collective).len()
        })
    }

    /// It blames the first rank that has a fault of its own, and otherwise all.
    pub(crate) fn dispute(&self, collective: CollectiveId) -> Remark {
        let calls = self.calls_at(collective);
        let problem = |rank: usize| {
            let trouble = self.status(rank)?.trouble.as_ref();
            trouble
                .filter(|trouble| trouble.collective == collective)
                .map(|trouble| &trouble.problem)
        };
        let problems = Vec::from_iter(
            calls.iter().filter_map(|(rank, call)| Some((*rank, *call, problem(*rank)?))),
        );
        let (kind, summary) =
            own_fault(&problems).unwrap_or_else(|| disagreement(&calls, &problems));

        let deed = |(rank, call): &(usize, &Call)| {
            let reason = match problem(*rank) {
                Some(Problem::Invalid(reason)) => format!(": {reason}"),
                _ => String::new(),
            };
            Deed { rank: *rank, did: spelt(call) + &reason, site: call.site.clone() }
        };
        let at_fault = problems.iter().find(|it| own_fault(&[**it]).is_some()).map(|it| it.0);
        let mut remark = Remark::new(kind, summary, calls.iter().map(deed).collect());
        remark.deeds.sort_by_key(|deed| Some(deed.rank) != at_fault);
        Remark { blamed: at_fault.map_or(remark.blamed, |_| 1), ..remark }
    }

    pub(crate) fn mismatch(&self, locate: Locate) -> Option<Finding> {
        let collective = self.disputed_collective()?;
        let Remark { kind, summary, deeds, .. } = self.dispute(collective);
        let mut absent = self.absent(collective);
        absent.retain(|rank| deeds.iter().all(|deed| deed.rank != *rank));
        let located = |Deed { rank, did, site }| (rank, (did, site.as_ref().and_then(locate)));
        let elsewhere = absent.iter().map(|rank| (*rank, self.whereabouts(*rank, locate)));
        Some(Finding {
            kind,
            summary,
            communicator: self.name(collective, locate),
            number: collective.is_ordered().then_some(collective.number),
            groups: grouped(deeds.into_iter().map(located).chain(elsewhere)),
            never_arrived: absent,
            count: None,
            predictions: Vec::new(),
        })
    }
}

type Problems<'a> = [(usize, &'a Call, &'a Problem)];

fn own_fault(problems: &Problems) -> Option<(Kind, String)> {
    problems.iter().find_map(|(_, Call { function, .. }, problem)| match problem {
        Problem::Invalid(reason) => {
            Some((Kind::InvalidArgument, format!("{function} is invalid: {reason}")))
        }
        Problem::Unfinished(how) => {
            Some((Kind::NeverCompleted, format!("{function} is never completed: {how}")))
        }
        _ => None,
    })
}

fn disagreement(calls: &[(usize, &Call)], problems: &Problems) -> (Kind, String) {
    let function = |call: &Call| call.function.trim_end_matches("_c").to_owned();
    let (_, first) = calls.iter().find(|(_, call)| call.function != FINALIZE).unwrap_or(&calls[0]);
    let name = function(first);
    let finalizing = Vec::from_iter(
        calls.iter().filter(|(_, call)| call.function == FINALIZE).map(|(rank, _)| *rank),
    );
    if !finalizing.is_empty() {
        return (
            Kind::Skipped,
            format!("{} skipped {name} and called {FINALIZE}", ranks(&finalizing)),
        );
    }
    let functions = BTreeSet::from_iter(calls.iter().map(|(_, call)| function(call)));
    if functions.len() > 1 {
        return (
            Kind::DifferentCall,
            format!(
                "the ranks call different collectives: {}",
                Vec::from_iter(functions).join(", ")
            ),
        );
    }

    let value = |call: &'_ Call, name: &str| {
        call.arguments.iter().find(|other| other.name == name).map(|other| other.value.clone())
    };
    let mut exact = first
        .arguments
        .iter()
        .filter(|argument| argument.exact)
        .map(|argument| argument.name.as_str());
    let hashes_differ = calls.iter().any(|(_, call)| call.hash != first.hash);
    let differing = exact.find(|name| {
        hashes_differ && calls.iter().any(|(_, call)| value(call, name) != value(first, name))
    });
    let reported = problems.iter().find_map(|(_, _, problem)| match problem {
        Problem::Disagreement(what) => Some(what.as_str()),
        _ => None,
    });
    match differing.or(reported) {
        Some("data" | "bytes from each rank" | "type signature") => {
            (Kind::TypeSignature, format!("the type signatures in {name} do not match"))
        }
        Some("MPI_IN_PLACE") => {
            (Kind::DifferentArgument, format!("only some ranks pass MPI_IN_PLACE to {name}"))
        }
        Some(what) => (Kind::DifferentArgument, format!("the ranks disagree on {what} in {name}")),
        None => match problems.iter().find_map(|problem| between_pair(problem, calls)) {
            Some(pair) => {
                (Kind::TypeSignature, format!("the type signatures in {name} do not match: {pair}"))
            }
            None => (
                Kind::DifferentCall,
                format!("a rank that has moved on made another call than {name}"),
            ),
        },
    }
}

fn between_pair(
    (rank, call, problem): &(usize, &Call, &Problem),
    calls: &[(usize, &Call)],
) -> Option<String> {
    let Problem::FromPeer(peer) = problem else { return None };
    let amounts = |list: &[(usize, String)], other: usize| {
        Vec::from_iter(
            list.iter().filter(|(rank, _)| *rank == other).map(|(_, amount)| amount.as_str()),
        )
        .join(" and ")
    };
    let expected = amounts(&call.receives, *peer);
    let sent = calls
        .iter()
        .find(|(other, _)| other == peer)
        .map(|(_, theirs)| amounts(&theirs.sends, *rank));
    Some(format!(
        "rank {peer} sends {} to rank {rank}, which expects {expected}",
        sent.as_deref().unwrap_or("something else")
    ))
}
