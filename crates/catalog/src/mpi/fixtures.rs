//! The variables that MPI scripts can use without making them.

use crate::area::Fixture;

pub const FIXTURES: &[Fixture] = &[
    ("size", "int size = 2;"),
    ("peer", "int peer = 1 - rank;"),
    ("data", "int data[64] = {rank + 1, rank + 1, rank + 1, rank + 1};"),
    ("room", "int room[64];"),
    // A communicator of its own keeps a scenario's stray messages away from the next scenario.
    ("comm", "MPI_Comm comm; MPI_Comm_dup(MPI_COMM_WORLD, &comm);"),
    (
        "inter",
        "MPI_Comm inter; MPI_Intercomm_create(MPI_COMM_SELF, 0, comm, peer, 7, &inter);
               MPI_Comm_set_errhandler(inter, MPI_ERRORS_RETURN);",
    ),
    (
        "cart",
        "MPI_Comm cart; int cart_dims[] = {2}; int cart_periods[] = {0};
              MPI_Cart_create(comm, 1, cart_dims, cart_periods, 0, &cart);",
    ),
    (
        "graph",
        "MPI_Comm graph; int graph_index[] = {1, 2}; int graph_edges[] = {1, 0};
               MPI_Graph_create(comm, 2, graph_index, graph_edges, 0, &graph);",
    ),
];
