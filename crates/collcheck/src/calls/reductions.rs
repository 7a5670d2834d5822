//! Reductions and scans (MPI 4.1, sections 6.9 to 6.11).

use std::ffi::c_int;

use super::collectives::Part;
use super::{checked, communicator, require_intra};
use crate::abi::ABI;
use crate::buffer::{Amount, Shape, integer, require_apart};
use crate::claim::{Checked, Claim, Value, require};
use crate::context::Context;
use crate::entry::Invocation;
use crate::op;

// All of them begin with the same five arguments.
const SEND: usize = 0;
const RECEIVE: usize = 1;
const COUNT: usize = 2;
const DATATYPE: usize = 3;
const OP: usize = 4;

fn op_for(call: &Invocation, amount: &Amount) -> Checked<&'static str> {
    op::name(call.handle(OP), amount.datatype.as_deref(), call.caller.is_binding())
}

/// Claims the op and the data. Unlike a transfer, a reduction needs the very same types everywhere.
fn operands(call: &Invocation, count: i64, claim: &mut Claim) -> Checked<Amount> {
    let amount = Amount::new("", count, call.handle(DATATYPE))?;
    claim.same("op", Value::Word(op_for(call, &amount)?));
    claim.same("data", Value::Amount(amount.clone()));
    Ok(amount)
}

/// Each amount is absent where that buffer does not matter on this rank.
fn require_buffers(call: &Invocation, sent: Option<&Amount>, received: Option<&Amount>) -> Checked {
    let span = |amount: Option<&Amount>, role, index: usize| {
        amount.map_or(Ok(0..0), |amount| amount.span(role, call.arguments[index], 1))
    };
    require_apart(&mut [span(sent, "send ", SEND)?], &mut [span(received, "receive ", RECEIVE)?])
}

fn is_in_place(call: &Invocation, context: &Context) -> bool {
    call.arguments[SEND] == ABI.in_place && context.members.split.is_none()
}

pub fn reduce(call: &Invocation) -> c_int {
    checked(call, communicator(call, 6), 7, |context, claim| {
        let part = Part::of(&context.members, call.int(5), claim)?;
        let amount = match context.members.split {
            None => operands(call, call.count(COUNT), claim)?,
            Some(_) if !part.takes_part() => return Ok(()),
            // Ranks that pass MPI_PROC_NULL need give no op.
            Some(_) => {
                let amount = Amount::new("", call.count(COUNT), call.handle(DATATYPE))?;
                claim.accompany("op", op_for(call, &amount)?);
                part.carry(&context.members, "data", &amount, claim);
                amount
            }
        };
        let sends = part.root.is_some() && !(part.is_root && is_in_place(call, context));
        require_buffers(call, sends.then_some(&amount), part.is_root.then_some(&amount))
    })
    .0
}

pub fn allreduce(call: &Invocation) -> c_int {
    checked(call, communicator(call, 5), 6, |context, claim| {
        let (amount, in_place) =
            (operands(call, call.count(COUNT), claim)?, is_in_place(call, context));
        claim.same("MPI_IN_PLACE", Value::flag(in_place));
        require_buffers(call, (!in_place).then_some(&amount), Some(&amount))
    })
    .0
}

/// Each rank may choose for itself whether to work in place.
pub fn scan(call: &Invocation, is_inclusive: bool) -> c_int {
    checked(call, communicator(call, 5), 6, |context, claim| {
        require_intra(context)?;
        let (amount, in_place) =
            (operands(call, call.count(COUNT), claim)?, is_in_place(call, context));
        let receives = is_inclusive || in_place || context.members.me > 0;
        require_buffers(call, (!in_place).then_some(&amount), receives.then_some(&amount))
    })
    .0
}

pub fn reduce_scatter(call: &Invocation, shape: Shape) -> c_int {
    checked(call, communicator(call, 5), 6, |context, claim| {
        let (members, in_place) = (&context.members, is_in_place(call, context));
        let group = members.group(members.side());
        let (own, total) = if shape == Shape::Uniform {
            claim.same("MPI_IN_PLACE", Value::flag(in_place));
            require!(call.count(COUNT) >= 0, "the count is {}", call.count(COUNT));
            (call.count(COUNT), call.count(COUNT).saturating_mul(group.len() as i64))
        } else {
            require!(call.arguments[COUNT] != 0, "the array of counts is null");
            let counts = Vec::from_iter(
                (0..group.len())
                    .map(|at| integer(call.arguments[COUNT], at, call.function.is_large)),
            );
            require!(
                counts.iter().all(|count| *count >= 0),
                "a count is negative: {}",
                Value::Numbers(counts)
            );
            let shares = (
                counts[members.me - group.start],
                counts.iter().fold(0, |sum: i64, count| sum.saturating_add(*count)),
            );
            let counts = Value::Numbers(counts);
            claim.choose("counts", members.side(), counts.hash());
            claim.show("counts", counts);
            shares
        };
        let whole = operands(call, total, claim)?;
        let share = Amount { count: if in_place { total } else { own } as u64, ..whole.clone() };
        require_buffers(call, (!in_place).then_some(&whole), Some(&share))
    })
    .0
}
