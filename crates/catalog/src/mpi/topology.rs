//! Virtual topologies (MPI 4.1, chapter 8).

use super::roles::*;
use crate::area::Area;
use crate::call::{Argument, argument};

pub fn add(area: &mut Area) {
    area.call("MPI_Graph_neighbors_count", [graph_comm(), node(), out("int", "nneighbors")])
        .after("SHOW(nneighbors_out);")
        .outside_mpi_lifetime();

    area.call(
        "MPI_Dist_graph_create",
        [
            intracomm("comm"),
            argument("n", "1").bad("-1", "-1", "MPI_ERR_ARG", "negative"),
            ranks("sources", "source", "rank"),
            array("int", "degrees", "1").bad_element(
                "degree=-1",
                "-1",
                "MPI_ERR_ARG",
                "with a negative degree",
            ),
            ranks("destinations", "destination", "peer").bad_element(
                "destination=MPI_PROC_NULL",
                "MPI_PROC_NULL",
                BAD_NODE,
                "that holds MPI_PROC_NULL",
            ),
            array("int", "weights", "1")
                .legal("MPI_UNWEIGHTED", "MPI_UNWEIGHTED", "MPI_UNWEIGHTED")
                .bad_element("weight=-1", "-1", "MPI_ERR_ARG", "with a negative weight"),
            argument("info", "MPI_INFO_NULL"),
            argument("reorder", "0"),
            out("MPI_Comm", "newcomm"),
        ],
    )
    .legal(
        "n=0,arrays=null",
        &[
            ("n", "0"),
            ("sources", "NULL"),
            ("degrees", "NULL"),
            ("destinations", "NULL"),
            ("weights", "MPI_WEIGHTS_EMPTY"),
        ],
        "no edges are given, so the arrays are null",
    )
    .bad(
        "n=-1-on-rank-0",
        &[("n", "rank == 0 ? -1 : 1")],
        "MPI_ERR_ARG",
        "n is negative on rank 0 only",
    )
    .alone()
    .outside_mpi_lifetime();
}

const BAD_NODE: &str = "MPI_ERR_RANK MPI_ERR_ARG";

fn graph_comm() -> Argument {
    intracomm("comm")
        .valued("graph")
        .bad("no-topology", "comm", "MPI_ERR_TOPOLOGY", "a communicator without a topology")
        .bad("cartesian", "cart", "MPI_ERR_TOPOLOGY", "a Cartesian communicator")
}

fn node() -> Argument {
    argument("rank", "0")
        .bad("-1", "-1", "MPI_ERR_RANK", "negative")
        .bad("size", "size", "MPI_ERR_RANK", "one past the last rank")
        .bad("size+1", "size + 1", "MPI_ERR_RANK", "two past the last rank")
}

fn ranks(name: &str, element: &str, valid: &str) -> Argument {
    array("int", name, valid)
        .bad_element(&format!("{element}=-5"), "-5", BAD_NODE, "with a negative rank")
        .alone()
        .bad_element(&format!("{element}=size"), "size", BAD_NODE, "with a rank one past the last")
        .alone()
}
