//! Process topologies (MPI 4.1, chapter 8).

use std::ffi::c_int;

use super::communicators::derive;
use super::{ints, rank_in, require_intra};
use crate::abi::{ABI, Handle, UNDEFINED};
use crate::claim::{Checked, Claim, Value, require};
use crate::context::Context;
use crate::digest::mix;
use crate::entry::Invocation;

/// For each block of a neighbourhood collective, the peer and the lane, unless there is no peer.
pub struct Neighbours {
    pub sources: Vec<Option<(usize, usize)>>,
    pub destinations: Vec<Option<(usize, usize)>>,
}

fn kind(comm: Handle) -> c_int {
    let mut kind = UNDEFINED;
    mpi!(Topo_test(comm, &mut kind));
    kind
}

fn dimensions(cart: Handle) -> c_int {
    let mut count = 0;
    mpi!(Cartdim_get(cart, &mut count));
    count
}

pub fn neighbours(comm: Handle) -> Option<Neighbours> {
    let (mut sources, mut destinations): (Vec<c_int>, Vec<c_int>) = (Vec::new(), Vec::new());
    let (mut first, mut second, mut third): (c_int, c_int, c_int) = (0, 0, 0);
    let kind = Some(kind(comm)).filter(|kind| *kind != UNDEFINED)?;
    if kind == ABI.cart {
        for dimension in 0..dimensions(comm) {
            mpi!(Cart_shift(comm, dimension, 1, &mut first, &mut second));
            sources.extend([first, second]);
        }
        destinations.clone_from(&sources);
    } else if kind == ABI.graph {
        mpi!(Comm_rank(comm, &mut first));
        mpi!(Graph_neighbors_count(comm, first, &mut second));
        sources.resize(second as usize, 0);
        mpi!(Graph_neighbors(comm, first, second, &mut *sources));
        destinations.clone_from(&sources);
    } else {
        mpi!(Dist_graph_neighbors_count(comm, &mut first, &mut second, &mut third));
        (sources, destinations) = (vec![0; first as usize], vec![0; second as usize]);
        let (mut weights_in, mut weights_out) = (sources.clone(), destinations.clone());
        mpi!(Dist_graph_neighbors(
            comm,
            first,
            &mut *sources,
            &mut *weights_in,
            second,
            &mut *destinations,
            &mut *weights_out
        ));
    }
    // On a grid, what is sent downwards arrives from above, even if both are the same rank. A
    // graph's repeated edges match in order.
    let edges = |ranks: Vec<c_int>, flip: usize| {
        let lane = |block: usize| if kind == ABI.cart { block ^ flip } else { 0 };
        ranks
            .into_iter()
            .zip(0..)
            .map(|(rank, block)| Some((usize::try_from(rank).ok()?, lane(block))))
            .collect()
    };
    Some(Neighbours { sources: edges(sources, 0), destinations: edges(destinations, 1) })
}

fn flags(values: Vec<i64>) -> Value {
    Value::Numbers(values.into_iter().map(|value| (value != 0).into()).collect())
}

pub fn cart(call: &Invocation) -> c_int {
    derive(call, 5, |context, claim| {
        let dims = ints(call, 2, "dims", call.int(1).into())?;
        let places = dims.iter().fold(1, |product: i64, length| product.saturating_mul(*length));
        let all_positive = dims.iter().all(|length| *length > 0);
        claim.same("dims", Value::Numbers(dims));
        claim.same("periods", flags(ints(call, 3, "periods", call.int(1).into())?));
        claim.same("reorder", Value::flag(call.int(4) != 0));
        require!(all_positive, "a dimension is not positive");
        require!(
            places <= context.members.len() as i64,
            "the grid has {places} places, for {} ranks",
            context.members.len()
        );
        require_intra(context)
    })
}

pub fn cart_sub(call: &Invocation) -> c_int {
    derive(call, 2, |_, claim| {
        require!(kind(call.handle(0)) == ABI.cart, "the communicator is not Cartesian");
        claim.same(
            "remaining dims",
            flags(ints(call, 1, "remain_dims", dimensions(call.handle(0)).into())?),
        );
        Ok(())
    })
}

pub fn graph(call: &Invocation) -> c_int {
    derive(call, 5, |context, claim| {
        let nodes = i64::from(call.int(1));
        require!(
            nodes <= context.members.len() as i64,
            "the graph has {nodes} nodes, for {} ranks",
            context.members.len()
        );
        let index = ints(call, 2, "index", nodes)?;
        let edges = ints(call, 3, "edges", index.last().copied().unwrap_or_default())?;
        real_ends(&edges, nodes as usize)?;
        claim.same("index", Value::Numbers(index));
        claim.same("edges", Value::Numbers(edges));
        claim.same("reorder", Value::flag(call.int(4) != 0));
        require_intra(context)
    })
}

fn ranks(
    call: &Invocation,
    context: &Context,
    index: usize,
    name: &'static str,
    length: i64,
    claim: &mut Claim,
) -> Checked<Vec<i64>> {
    let ranks = ints(call, index, name, length)?;
    claim.show(name, Value::Numbers(ranks.clone()));
    real_ends(&ranks, context.members.len())
}

/// Without `MPI_PROC_NULL`, which libraries accept for a neighbour that does not exist.
fn real_ends(ends: &[i64], size: usize) -> Checked<Vec<i64>> {
    let real = ends.iter().copied().filter(|end| *end != i64::from(ABI.proc_null));
    real.map(|end| rank_in(size, "an edge's end", end).map(|_| end)).collect()
}

pub fn dist_graph(call: &Invocation) -> c_int {
    derive(call, 8, |context, claim| {
        require_intra(context)?;
        ranks(call, context, 2, "sources", call.int(1).into(), claim)?;
        let degrees = ints(call, 3, "degrees", call.int(1).into())?;
        require!(degrees.iter().all(|degree| *degree >= 0), "a degree is negative");
        ranks(call, context, 4, "destinations", degrees.iter().sum(), claim)?;
        claim.same("reorder", Value::flag(call.int(7) != 0));
        Ok(())
    })
}

pub fn adjacent(call: &Invocation) -> c_int {
    derive(call, 9, |context, claim| {
        require_intra(context)?;
        let sources = ranks(call, context, 2, "sources", call.int(1).into(), claim)?;
        let destinations = ranks(call, context, 5, "destinations", call.int(4).into(), claim)?;
        claim.same("reorder", Value::flag(call.int(8) != 0));
        // Both ends have to name each edge: one adds it, and the other takes it away.
        let (me, edge) =
            (context.members.me as i64, |from: i64, to: i64| mix(mix(0, from as u64), to as u64));
        let outgoing = destinations.iter().map(|to| edge(me, *to));
        let incoming = sources.iter().map(|from| edge(*from, me).wrapping_neg());
        claim.balance = Some(("graph", outgoing.chain(incoming).fold(0, u64::wrapping_add)));
        Ok(())
    })
}
