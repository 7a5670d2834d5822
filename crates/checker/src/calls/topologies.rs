//! Process topologies (MPI 4.1, chapter 8).

use std::ffi::c_int;

use super::communicators::derive;
use super::{rank_in, require_intra};
use crate::base::hash::mix;
use crate::interpose::abi::{ABI, Handle, UNDEFINED};
use crate::interpose::argument::Argument;
use crate::interpose::invocation::Invocation;
use crate::interpose::pmpi;
use crate::model::claim::{Claim, Value};
use crate::model::context::{Context, Neighbours};
use crate::model::validity::{Checked, require};

fn kind(comm: Handle) -> c_int {
    let mut kind = UNDEFINED;
    pmpi::Topo_test(comm, &mut kind);
    kind
}

fn dimensions(cart: Handle) -> c_int {
    let mut count = 0;
    pmpi::Cartdim_get(cart, &mut count);
    count
}

pub fn neighbours(comm: Handle) -> Option<Neighbours> {
    let (mut sources, mut destinations): (Vec<c_int>, Vec<c_int>) = (Vec::new(), Vec::new());
    let (mut first, mut second, mut third): (c_int, c_int, c_int) = (0, 0, 0);
    let kind = Some(kind(comm)).filter(|kind| *kind != UNDEFINED)?;
    if kind == ABI.cart {
        for dimension in 0..dimensions(comm) {
            pmpi::Cart_shift(comm, dimension, 1, &mut first, &mut second);
            sources.extend([first, second]);
        }
        destinations.clone_from(&sources);
    } else if kind == ABI.graph {
        pmpi::Comm_rank(comm, &mut first);
        pmpi::Graph_neighbors_count(comm, first, &mut second);
        sources.resize(second as usize, 0);
        // SAFETY: the list has just been given that length.
        unsafe { pmpi::Graph_neighbors(comm, first, second, &mut sources) };
        destinations.clone_from(&sources);
    } else {
        pmpi::Dist_graph_neighbors_count(comm, &mut first, &mut second, &mut third);
        (sources, destinations) = (vec![0; first as usize], vec![0; second as usize]);
        let (mut weights_in, mut weights_out) = (sources.clone(), destinations.clone());
        // SAFETY: the lists have just been given those lengths.
        unsafe {
            pmpi::Dist_graph_neighbors(
                comm,
                first,
                &mut sources,
                &mut weights_in,
                second,
                &mut destinations,
                &mut weights_out,
            )
        };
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

/// # Safety
///
/// By the call's other arguments, the array has to have `length` elements.
unsafe fn ints(array: Argument, length: i64) -> Checked<Vec<i64>> {
    require!(length >= 0, "the length of {} is {length}", array.name());
    require!(length == 0 || !array.is_null(), "{} is null", array.name());
    // SAFETY: the caller vouches for the length.
    Ok(unsafe { array.array(length as usize) }.numbers().collect())
}

fn flags(values: Vec<i64>) -> Value {
    Value::Numbers(values.into_iter().map(|value| (value != 0).into()).collect())
}

pub fn cart(
    call: &Invocation,
    [comm, ndims, dims, periods, reorder, newcomm]: [Argument; 6],
) -> c_int {
    derive(call, comm, newcomm, |context, claim| {
        // SAFETY: it has an element for each dimension.
        let dims = unsafe { ints(dims, ndims.number()) }?;
        let places = dims.iter().fold(1, |product: i64, length| product.saturating_mul(*length));
        let all_positive = dims.iter().all(|length| *length > 0);
        claim.same("dims", Value::Numbers(dims));
        // SAFETY: it has an element for each dimension.
        claim.same("periods", flags(unsafe { ints(periods, ndims.number()) }?));
        claim.same("reorder", Value::flag(reorder.int() != 0));
        require!(all_positive, "a dimension is not positive");
        require!(
            places <= context.members.len() as i64,
            "the grid has {places} places, for {} ranks",
            context.members.len()
        );
        require_intra(context)
    })
}

pub fn cart_sub(call: &Invocation, [comm, remain_dims, newcomm]: [Argument; 3]) -> c_int {
    derive(call, comm, newcomm, |_, claim| {
        require!(kind(comm.handle()) == ABI.cart, "the communicator is not Cartesian");
        claim.same(
            "remaining dims",
            // SAFETY: it has an element for each dimension.
            flags(unsafe { ints(remain_dims, dimensions(comm.handle()).into()) }?),
        );
        Ok(())
    })
}

pub fn graph(
    call: &Invocation,
    [comm, nnodes, index, edges, reorder, newcomm]: [Argument; 6],
) -> c_int {
    derive(call, comm, newcomm, |context, claim| {
        let nodes = nnodes.number();
        require!(
            nodes <= context.members.len() as i64,
            "the graph has {nodes} nodes, for {} ranks",
            context.members.len()
        );
        // SAFETY: it has an element for each node.
        let index = unsafe { ints(index, nodes) }?;
        // SAFETY: the last index is the number of edges.
        let edges = unsafe { ints(edges, index.last().copied().unwrap_or_default()) }?;
        real_ends(&edges, nodes as usize)?;
        claim.same("index", Value::Numbers(index));
        claim.same("edges", Value::Numbers(edges));
        claim.same("reorder", Value::flag(reorder.int() != 0));
        require_intra(context)
    })
}

/// # Safety
///
/// As for [`ints`].
unsafe fn ranks(
    context: &Context,
    array: Argument,
    length: i64,
    claim: &mut Claim,
) -> Checked<Vec<i64>> {
    // SAFETY: the caller vouches for the length.
    let ranks = unsafe { ints(array, length) }?;
    claim.show(array.name(), Value::Numbers(ranks.clone()));
    real_ends(&ranks, context.members.len())
}

/// Without `MPI_PROC_NULL`, which libraries accept for a neighbour that does not exist.
fn real_ends(ends: &[i64], size: usize) -> Checked<Vec<i64>> {
    let real = ends.iter().copied().filter(|end| *end != i64::from(ABI.proc_null));
    real.map(|end| rank_in(size, "an edge's end", end).map(|_| end)).collect()
}

pub fn dist_graph(
    call: &Invocation,
    [comm, n, sources, degrees, destinations, reorder, newcomm]: [Argument; 7],
) -> c_int {
    derive(call, comm, newcomm, |context, claim| {
        require_intra(context)?;
        // SAFETY: that is its length.
        unsafe { ranks(context, sources, n.number(), claim) }?;
        // SAFETY: it has an element for each source.
        let degrees = unsafe { ints(degrees, n.number()) }?;
        require!(degrees.iter().all(|degree| *degree >= 0), "a degree is negative");
        // SAFETY: the degrees add up to its length.
        unsafe { ranks(context, destinations, degrees.iter().sum(), claim) }?;
        claim.same("reorder", Value::flag(reorder.int() != 0));
        Ok(())
    })
}

pub fn adjacent(
    call: &Invocation,
    [comm, indegree, sources, outdegree, destinations, reorder, newcomm]: [Argument; 7],
) -> c_int {
    derive(call, comm, newcomm, |context, claim| {
        require_intra(context)?;
        // SAFETY: that is its length.
        let sources = unsafe { ranks(context, sources, indegree.number(), claim) }?;
        // SAFETY: that is its length.
        let destinations = unsafe { ranks(context, destinations, outdegree.number(), claim) }?;
        claim.same("reorder", Value::flag(reorder.int() != 0));
        // Both ends have to name each edge: one adds it, and the other takes it away.
        let (me, edge) =
            (context.members.me as i64, |from: i64, to: i64| mix(mix(0, from as u64), to as u64));
        let outgoing = destinations.iter().map(|to| edge(me, *to));
        let incoming = sources.iter().map(|from| edge(*from, me).wrapping_neg());
        claim.balance = Some(("graph", outgoing.chain(incoming).fold(0, u64::wrapping_add)));
        Ok(())
    })
}
