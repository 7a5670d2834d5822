/* Erroneous collectives that libraries get through. Each goes on if its kind is allowed. */
#include "cases.h"

static MPI_Comm returning(void) { return MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN), WORLD; }

CASE(one_way_graph, "different-argument", "graph") {
    MPI_Comm graph;
    MPI_Dist_graph_create_adjacent(MPI_COMM_SELF, 1, places, MPI_UNWEIGHTED, 0, places, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &graph);
    MPI_Comm_free(&graph);
}
CASE(op_in_a_loop, "different-argument", "op") {
    for (int i = 0; i < 2000; i++) MPI_Allreduce(data, room, 1, MPI_INT, is_last ? MPI_MAX : MPI_MIN, WORLD);
}
CASE(op_without_blocking, "different-argument", "op") {
    for (int i = 0; i < 50; i++) {
        MPI_Iallreduce(data, room, 1, MPI_INT, is_last ? MPI_MAX : MPI_MIN, WORLD, &request);
        for (int done = 0; !done;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
}
CASE(periods, "different-argument", "periods") {
    MPI_Comm cart;
    MPI_Cart_create(WORLD, 1, &size, &is_last, 0, &cart), MPI_Barrier(cart), MPI_Comm_free(&cart);
}
CASE(type, "type-signature", "MPI_Bcast") { MPI_Bcast(calloc(1, 4), 1, is_last ? MPI_FLOAT : MPI_INT, 0, WORLD); }
CASE(type_in_a_reduction, "type-signature", "MPI_Allreduce") {
    MPI_Allreduce(MPI_IN_PLACE, calloc(1, 4), 1, is_last ? MPI_UNSIGNED : MPI_INT, MPI_SUM, WORLD);
}
CASE(type_between_two, "type-signature", "MPI_Gatherv") {
    MPI_Gatherv(calloc(1, 4), 1, is_last ? MPI_FLOAT : MPI_INT, room, ones, places, MPI_INT, 0, WORLD);
}
CASE(own_block, "invalid-argument", "to itself") {
    MPI_Igatherv(calloc(1, 4), 1, rank ? MPI_INT : MPI_FLOAT, room, ones, places, MPI_INT, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}
CASE(overlap_on_the_root, "invalid-argument", "overlap") { MPI_Gather(data + 1, 1, MPI_INT, data, 1, MPI_INT, 0, WORLD); }
CASE(overlap_that_is_not_returned, "invalid-argument", "overlap") {
    for (int i = 0; i < 50; i++) MPI_Gather(data + 1, 1, MPI_INT, data, 1, MPI_INT, 0, returning());
}
CASE(never_waited, "never-completed", "MPI_Ibarrier") { MPI_Ibarrier(MPI_COMM_SELF, &request); }
