//! How the members of a context find out whether their claims fit.
//!
//! Before a blocking call, each member merges its digest with those of the members 1, 2, 4, …
//! places behind it, and so hears from all. A nonblocking call cannot wait for rounds, so it makes
//! only the first exchange: if all neighbours in a ring agree, everyone does. Sharing that first
//! exchange is what lets a blocking call notice a nonblocking one.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use misfire_protocol::check::Problem;

use crate::agree::post::{self, Expectation, Key, Post};
use crate::agree::stop::stop;
use crate::base::hash::mix;
use crate::model::claim::Transfer;
use crate::model::digest::Digest;
use crate::model::record::Record;

/// After this many empty polls, the other ranks are late or are waiting for this core.
const SPINS: u32 = 200;
/// Walking the stack takes microseconds, which would show in a wait that is about to end.
const WORTH_LOCATING: Duration = Duration::from_millis(1);

#[derive(Clone, Copy)]
enum Purpose {
    Round,
    LastRound,
    Sum,
    Transfer,
}

fn key(record: &Record, purpose: Purpose, lane: usize, sender: usize) -> Key {
    let label = (sender as u64) << 32 | (lane as u64) << 2 | purpose as u64;
    mix(mix(record.collective.context, record.collective.number), label)
}

fn send(
    post: &mut Post,
    record: &Record,
    member: usize,
    purpose: Purpose,
    lane: usize,
    digest: Digest,
) {
    let members = &record.context.members;
    let (rank, key) = (members.world_ranks[member], key(record, purpose, lane, members.me));
    // A ring may overtake the library, so it is only for a key that is used once.
    let is_unique = record.collective.is_ordered() && !matches!(purpose, Purpose::Transfer);
    if !(is_unique && post.send_nearby(rank, key, digest)) {
        post.send(rank, key, digest);
    }
}

fn receive(record: &Record, member: usize, purpose: Purpose, lane: usize) -> Digest {
    let key = key(record, purpose, lane, member);
    let sender = record.context.members.world_ranks[member];
    with_post(|post| post.take_nearby(sender, key))
        .unwrap_or_else(|| wait_for(record, |post| post.take(key)))
}

/// Does not return if a digest turns out to contradict what was expected.
pub fn with_post<T>(work: impl FnOnce(&mut Post) -> T) -> T {
    let (result, conflict) = post::with(work);
    conflict.map_or(result, |(record, problem)| stop(&record, problem))
}

fn wait_for<T>(record: &Record, mut attempt: impl FnMut(&mut Post) -> Option<T>) -> T {
    let (mut spins, mut late_since) = (0, None);
    loop {
        if let Some(found) = with_post(&mut attempt) {
            return found;
        }
        if spins < SPINS {
            spins += 1;
        } else {
            if late_since.get_or_insert_with(Instant::now).elapsed() > WORTH_LOCATING {
                record.locate();
            }
            thread::yield_now();
        }
    }
}

/// Returns once every member has made a claim that fits, with all their digests merged.
pub fn reach(record: &Arc<Record>) -> Digest {
    let (claim, members) = (&record.claim, &record.context.members);
    let merged = rounds(record, Purpose::Round, claim.digest);
    if claim.declines && merged.has_chosen(1, members.me as u64) {
        stop(record, Problem::Disagreement(claim.choice.to_owned()));
    }
    if let Some((name, own)) = claim.balance
        && sum(record, own).is_some_and(|total| total != 0)
    {
        stop(record, Problem::Disagreement(name.to_owned()));
    }
    if claim.is_pairwise {
        with_post(|post| offer_transfers(post, record));
        await_verification(record);
    }
    // So far only some members would know of a conflict.
    if claim.is_pairwise || claim.balance.is_some() {
        rounds(record, Purpose::LastRound, Digest::default());
    }
    merged
}

/// Sends the claim and returns. It is verified as digests come in.
pub fn offer(record: &Arc<Record>) {
    let (size, me, digest) =
        (record.context.members.len(), record.context.members.me, record.claim.digest);
    // The library's own call may be the last that this rank makes for a long time.
    record.locate();
    with_post(|post| {
        if size > 1 {
            send(post, record, (me + 1) % size, Purpose::Round, 1, digest);
            let key = key(record, Purpose::Round, 1, (me + size - 1) % size);
            post.expect(key, Expectation { record: record.clone(), digest, peer: None });
        }
        offer_transfers(post, record);
        post.poll();
    });
}

pub fn await_verification(record: &Record) {
    wait_for(record, |post| {
        if !record.is_verified() {
            post.poll();
        }
        record.is_verified().then_some(())
    });
}

/// Gives every member the largest of their tokens, after they have agreed.
pub fn share_token(record: &Arc<Record>, token: u64) -> u64 {
    let mut digest = Digest::default();
    digest.token = token;
    rounds(record, Purpose::LastRound, digest).token
}

fn rounds(record: &Arc<Record>, purpose: Purpose, mut digest: Digest) -> Digest {
    let (size, me) = (record.context.members.len(), record.context.members.me);
    for distance in distances(size) {
        with_post(|post| send(post, record, (me + distance) % size, purpose, distance, digest));
        if let Err(conflict) =
            digest.merge(&receive(record, (me + size - distance) % size, purpose, distance))
        {
            stop(record, post::problem(record, conflict, None));
        }
    }
    digest
}

/// The total, on the first member. Rounds would count some members twice, so this goes up a tree.
fn sum(record: &Record, own: u64) -> Option<u64> {
    let (size, me) = (record.context.members.len(), record.context.members.me);
    let mut partial = Digest::default();
    partial.token = own;
    for distance in distances(size) {
        if me & distance != 0 {
            with_post(|post| send(post, record, me - distance, Purpose::Sum, 0, partial));
            return None;
        } else if me + distance < size {
            partial.token =
                partial.token.wrapping_add(receive(record, me + distance, Purpose::Sum, 0).token);
        }
    }
    Some(partial.token)
}

fn distances(size: usize) -> impl Iterator<Item = usize> {
    (0..usize::BITS).map(|bit| 1 << bit).take_while(move |distance| *distance < size)
}

fn offer_transfers(post: &mut Post, record: &Arc<Record>) {
    let digest = |transfer: &Transfer| {
        let mut digest = record.claim.digest;
        digest.carry(0, transfer.amount.signature());
        digest
    };
    for transfer in &record.claim.sends {
        send(post, record, transfer.member, Purpose::Transfer, transfer.lane, digest(transfer));
    }
    for transfer in &record.claim.receives {
        let peer = Some(record.context.members.world_ranks[transfer.member] as usize);
        let expectation = Expectation { record: record.clone(), digest: digest(transfer), peer };
        post.expect(key(record, Purpose::Transfer, transfer.lane, transfer.member), expectation);
    }
}
