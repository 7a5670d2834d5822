//! Making and freeing communicators (MPI 4.1, sections 7.4, 7.6 and 11.8).

use std::ffi::c_int;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{
    agree, checked, claimed, communicator, lifetime, perform, rank_in, require_intra,
    require_output, resolve,
};
use crate::abi::{ABI, Handle, UNDEFINED};
use crate::claim::{Checked, Claim, Value, require};
use crate::context::{self, Context, Kind, Members};
use crate::digest::{self, mix};
use crate::entry::Invocation;
use crate::{activity, agreement, locked, status, watchdog};

/// A constructor whose first argument is the old communicator, and whose last is the new one.
pub fn derive(
    call: &Invocation,
    output: usize,
    describe: impl FnOnce(&Context, &mut Claim) -> Checked,
) -> c_int {
    let describe = |context: &Context, claim: &mut Claim| {
        describe(context, claim).and(require_output(call, output))
    };
    checked(call, communicator(call, 0), output + 1, describe).adopt_communicator(call, output, 0)
}

/// A nonblocking copy cannot be asked who its members are, but they are the same.
pub fn duplicate(call: &Invocation, output: usize) -> c_int {
    let done =
        checked(call, communicator(call, 0), output + 1, |_, _| require_output(call, output));
    done.adopt(Kind::Communicator, || call.handle_at(output))
}

pub fn split(call: &Invocation) -> c_int {
    derive(call, 3, |_, claim| {
        claim.show("color", Value::Number(call.int(1).into()));
        require!(call.int(1) >= 0 || call.int(1) == UNDEFINED, "the color is {}", call.int(1));
        Ok(())
    })
}

pub fn split_type(call: &Invocation) -> c_int {
    derive(call, 4, |_, claim| {
        claim.show("split type", Value::Number(call.int(1).into()));
        if call.int(1) != UNDEFINED {
            claim.choose("split type", 0, call.int(1) as u64);
        }
        Ok(())
    })
}

/// The world ranks of a group, which has to lie within this rank's group of the communicator.
fn subgroup(members: &Members, group: Handle, claim: &mut Claim) -> Checked<Vec<c_int>> {
    require!(group != 0 && group != ABI.group_null, "the group is MPI_GROUP_NULL");
    let ranks = context::world_ranks(group).ok_or("the group has members from another job")?;
    claim.show("group", Value::Numbers(ranks.iter().map(|rank| i64::from(*rank)).collect()));
    let mut allowed = members.world_ranks[members.group(members.side())].to_vec();
    allowed.sort_unstable();
    require!(
        ranks.iter().all(|rank| allowed.binary_search(rank).is_ok()),
        "the group is not within the communicator"
    );
    Ok(ranks)
}

pub fn create(call: &Invocation) -> c_int {
    derive(call, 2, |context, claim| {
        // Each member vouches for itself and calls on the next, which cancels out if all agree.
        let balance =
            Members::of(subgroup(&context.members, call.handle(1), claim)?).map_or(0, |group| {
                let voucher = |member: usize| mix(group.hash(), (member % group.len()) as u64);
                voucher(group.me).wrapping_sub(voucher(group.me + 1))
            });
        claim.balance = Some(("group", balance));
        Ok(())
    })
}

/// An id that no other context has, for constructors whose members share no parent's turn.
fn fresh_token() -> u64 {
    static ISSUED: AtomicU64 = AtomicU64::new(0);
    mix(*watchdog::IDENTITY, ISSUED.fetch_add(1, Relaxed)).max(1)
}

/// The members of a call that is collective over only a part of `parent`. The tag tells
/// concurrent calls apart, so only without threads can a different tag be called a mistake.
fn meeting(parent: &Context, members: Members, tag: c_int, name: &str) -> std::sync::Arc<Context> {
    let id = digest::of_all([
        parent.id,
        members.hash(),
        if lifetime::allows_threads() { tag as u64 } else { 0 },
    ]);
    Context::for_one_call(id, members, format!("{name} in {}", locked(&parent.name)))
}

fn claim_tag(tag: c_int, claim: &mut Claim) -> Checked {
    claim.same("tag", Value::Number(tag.into()));
    claim.digest.token = fresh_token();
    require!(tag >= 0, "the tag is {tag}");
    Ok(())
}

pub fn create_group(call: &Invocation) -> c_int {
    let Some(parent) = resolve(call, Kind::Communicator, call.handle(0)) else {
        return call.forward();
    };
    let ranks = require_intra(&parent)
        .and_then(|()| subgroup(&parent.members, call.handle(1), &mut Claim::default()));
    let ranks =
        ranks.unwrap_or_else(|reason| super::refuse(call, &locked(&parent.name).clone(), reason));
    let Some(members) = Members::of(ranks) else { return call.forward() };
    let group = meeting(&parent, members, call.int(2), "a group");
    let record =
        claimed(call, group, |_, claim| claim_tag(call.int(2), claim).and(require_output(call, 3)));
    let token = agree(call, &record);
    perform(call, record).adopt_communicator(call, 3, token)
}

/// Each group agrees on its leader, the leaders agree on the tag and an id, and each passes it on.
pub fn create_inter(call: &Invocation) -> c_int {
    let Some(local) = resolve(call, Kind::Communicator, call.handle(0)) else {
        return call.forward();
    };
    let record = claimed(call, local, |local, claim| {
        claim.same("local leader", Value::Number(call.int(1).into()));
        rank_in(local.members.len(), "the local leader", call.int(1).into())?;
        require_intra(local).and(require_output(call, 5))
    });
    agree(call, &record);
    let is_leader = record.context.members.me == call.int(1) as usize;
    let peer = is_leader.then(|| resolve(call, Kind::Communicator, call.handle(2))).flatten();
    let token = peer.map_or(0, |peer| {
        let peers = &peer.members.world_ranks[peer.members.group(peer.members.other_side())];
        let remote =
            rank_in(peers.len(), "the remote leader", call.int(3).into()).and_then(|remote| {
                require!(
                    !record.context.members.world_ranks.contains(&peers[remote]),
                    "the remote leader is in the local group"
                );
                Ok(peers[remote])
            });
        let remote = remote
            .unwrap_or_else(|reason| super::refuse(call, &locked(&peer.name).clone(), reason));
        let own = peer.members.world_ranks[peer.members.me];
        let leaders =
            Members::of(vec![own.min(remote), own.max(remote)]).expect("this rank is one");
        let leaders = meeting(&peer, leaders, call.int(4), "the two leaders");
        agree(call, &claimed(call, leaders, |_, claim| claim_tag(call.int(4), claim)))
    });
    activity::enter(call, Some(&record));
    let token = agreement::share_token(&record, token);
    let done = perform(call, record);
    // Without a token the leaders met on a communicator that the checker does not follow.
    if token == 0 { done.0 } else { done.adopt_communicator(call, 5, token) }
}

pub fn merge(call: &Invocation) -> c_int {
    derive(call, 2, |Context { members, .. }, claim| {
        require!(members.split.is_some(), "the communicator is not an intercommunicator");
        claim.show("high", Value::flag(call.int(1) != 0));
        claim.choose("high", members.side(), (call.int(1) != 0).into());
        Ok(())
    })
}

/// Spawning, accepting and connecting. The communicator to the other job is not followed.
pub fn reach_out(call: &Invocation, root: usize) -> c_int {
    status::update(|status| status.waits_on_outside = true);
    checked(call, communicator(call, root + 1), 0, |context, claim| {
        claim.same("root", Value::Number(call.int(root).into()));
        rank_in(context.members.len(), "the root", call.int(root).into())
            .and(require_intra(context))
    })
    .0
}

pub fn set_name(call: &Invocation) -> c_int {
    if let Some((context, name)) =
        context::find(Kind::Communicator, call.handle(0)).zip(call.text(1))
    {
        *locked(&context.name) = name;
    }
    call.forward()
}

/// Collective in name only: no library waits here, and programs free in any order.
pub fn free(call: &Invocation) -> c_int {
    if ![ABI.world, ABI.comm_self].contains(&call.handle_at(0)) {
        context::forget(Kind::Communicator, call.handle_at(0));
    }
    activity::follow(call)
}
