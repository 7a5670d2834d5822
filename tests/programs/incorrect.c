/* One mistake a case, with the kind of finding and words that it has to contain. */
#include "cases.h"

CASE(call, "different-call", "MPI_Barrier, MPI_Bcast") {
    if (is_last) MPI_Barrier(WORLD);
    else MPI_Bcast(data, 1, MPI_INT, 0, WORLD);
}
CASE(call_blocking, "different-call", "MPI_Barrier, MPI_Ibarrier") {
    if (is_last) MPI_Barrier(WORLD);
    else MPI_Ibarrier(WORLD, &request), MPI_Wait(&request, MPI_STATUS_IGNORE);
}
CASE(root, "different-argument", "disagree on root in MPI_Bcast") { MPI_Bcast(data, 1, MPI_INT, is_last, WORLD); }
CASE(op, "different-argument", "op=MPI_MAX") { MPI_Reduce(data, room, 1, MPI_INT, is_last ? MPI_MAX : MPI_SUM, 0, WORLD); }
CASE(in_place_block, "different-argument", "only some ranks pass MPI_IN_PLACE") {
    MPI_Reduce_scatter_block(is_last ? MPI_IN_PLACE : data, room, 1, MPI_INT, MPI_SUM, WORLD);
}

CASE(in_place, "different-argument", "only some ranks pass MPI_IN_PLACE") {
    MPI_Allreduce(is_last ? MPI_IN_PLACE : data, room, 1, MPI_INT, MPI_SUM, WORLD);
}
CASE(count, "type-signature", "data=2 x MPI_INT") { MPI_Bcast(data, 1 + is_last, MPI_INT, 0, WORLD); }
CASE(type, "type-signature", "MPI_FLOAT") { MPI_Gather(data, 1, is_last ? MPI_FLOAT : MPI_INT, room, 1, MPI_INT, 0, WORLD); }
CASE(derived_order, "type-signature", "{MPI_DOUBLE, MPI_INT}") {
    MPI_Bcast(data, 2, is_last ? pair_of(1, MPI_DOUBLE, MPI_INT) : pair_of(1, MPI_INT, MPI_DOUBLE), 0, WORLD);
}
CASE(own_block, "invalid-argument", "sends 2 x MPI_INT to itself") { MPI_Alltoall(data, 2, MPI_INT, room, 1, MPI_INT, WORLD); }
CASE(gatherv, "type-signature", "sends 2 x MPI_INT to rank 0, which expects 1 x MPI_INT") {
    MPI_Gatherv(data, 1 + is_last, MPI_INT, room, ones, places, MPI_INT, 0, WORLD);
}
CASE(scatterv, "type-signature", "which expects 1 x MPI_FLOAT") {
    MPI_Scatterv(data, ones, places, MPI_INT, room, 1, is_last ? MPI_FLOAT : MPI_INT, 0, WORLD);
}
CASE(allgatherv, "type-signature", "MPI_Allgatherv") {
    ones[0] += is_last;
    MPI_Allgatherv(data, 1, MPI_INT, room, ones, places, MPI_INT, WORLD);
}
CASE(alltoallw, "type-signature", "sends 1 x MPI_FLOAT to rank 0") {
    MPI_Datatype sent[] = {is_last ? MPI_FLOAT : MPI_INT, MPI_INT, MPI_INT, MPI_INT}, ints[] = {MPI_INT, MPI_INT, MPI_INT, MPI_INT};
    MPI_Alltoallw(data, ones, places, sent, room, ones, places, ints, WORLD);
}
CASE(reduce_scatter, "different-argument", "counts") {
    if (is_last) ones[0] = 2, ones[1] = 0;
    MPI_Reduce_scatter(data, room, ones, MPI_INT, MPI_SUM, WORLD);
}
CASE(nonblocking_count, "type-signature", "MPI_Ibcast") {
    MPI_Ibcast(data, 2 - is_last, MPI_INT, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}
CASE(nonblocking_tested, "different-argument", "op in MPI_Iallreduce") {
    MPI_Iallreduce(data, room, 1, MPI_INT, is_last ? MPI_MIN : MPI_SUM, WORLD, &request);
    for (int done = 0, index; !done;) MPI_Testany(1, &request, &index, &done, MPI_STATUS_IGNORE);
}
CASE(nonblocking_v, "type-signature", "which expects 1 x MPI_INT") {
    int sent[] = {1 + is_last, 1, 1, 1}, index;
    MPI_Ialltoallv(data, sent, places, MPI_INT, room, ones, places, MPI_INT, WORLD, &request);
    MPI_Waitany(1, &request, &index, MPI_STATUS_IGNORE);
}
CASE(persistent, "different-argument", "root in MPI_Bcast_init") {
    MPI_Bcast_init(data, 1, MPI_INT, is_last, WORLD, MPI_INFO_NULL, &request);
}
CASE(persistent_start, "skipped", "skipped MPI_Start") {
    MPI_Barrier_init(WORLD, MPI_INFO_NULL, &request);
    if (!is_last) MPI_Start(&request), MPI_Wait(&request, MPI_STATUS_IGNORE);
}
CASE(neighbours, "type-signature", "MPI_Neighbor_alltoall") {
    MPI_Neighbor_alltoall(data, 1 + is_last, MPI_INT, room, 1, MPI_INT, line(0));
}
#if MPI_VERSION >= 4
CASE(mpi4_large_count, "type-signature", "MPI_Bcast_c(root=0, data=4294967297 x MPI_CHAR)") {
    MPI_Count count = 1 + ((MPI_Count)is_last << 32);
    MPI_Bcast_c(malloc(count), count, MPI_CHAR, 0, WORLD);
}
#endif

CASE(inter_type, "type-signature", "the communicator from MPI_Intercomm_create") {
    MPI_Bcast(data, 1, is_last ? MPI_FLOAT : MPI_INT, is_last ? 0 : rank ? MPI_PROC_NULL : MPI_ROOT, last_against_rest());
}
CASE(inter_nonblocking, "type-signature", "MPI_Ibcast") {
    int root = (size - 2) / 2;
    MPI_Ibcast(data, 1 + is_last, MPI_INT, is_last ? root : rank == root ? MPI_ROOT : MPI_PROC_NULL, last_against_rest(), &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}
CASE(inter_no_root, "different-argument", "root") { MPI_Bcast(data, 1, MPI_INT, is_last ? 0 : MPI_PROC_NULL, last_against_rest()); }
CASE(inter_two_roots, "different-argument", "root") { MPI_Bcast(data, 1, MPI_INT, MPI_ROOT, last_against_rest()); }

CASE(dims, "different-argument", "dims") {
    MPI_Comm cart;
    MPI_Cart_create(WORLD, 2, (int[]){is_last ? 1 : size, is_last ? size : 1}, ones, 0, &cart);
}
CASE(periods, "different-argument", "periods") { MPI_Comm cart; MPI_Cart_create(WORLD, 1, &size, &is_last, 0, &cart); }
CASE(graph, "different-argument", "edges") { MPI_Comm graph; MPI_Graph_create(WORLD, 2, ones, &is_last, 0, &graph); }
CASE(one_sided_edge, "different-argument", "graph") {
    MPI_Comm graph;
    MPI_Dist_graph_create_adjacent(WORLD, 0, places, ones, is_last, places, ones, MPI_INFO_NULL, 0, &graph);
}
CASE(group, "different-argument", "group") {
    MPI_Group all, pair;
    MPI_Comm comm;
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 2, (int[]){rank == 1, rank != 1}, &pair);
    MPI_Comm_create(WORLD, pair, &comm);
}
CASE(null_group, "invalid-argument", "MPI_GROUP_NULL") { MPI_Comm comm; MPI_Comm_create_group(WORLD, MPI_GROUP_NULL, 0, &comm); }
CASE(remote_leader, "invalid-argument", "the remote leader") {
    MPI_Comm inter;
    if (is_last) MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, size, 5, &inter);
}
CASE(leader, "different-argument", "local leader", 3) {
    MPI_Comm side, inter;
    MPI_Comm_split(WORLD, is_last, rank, &side);
    MPI_Intercomm_create(side, rank == 1, WORLD, is_last ? 0 : size - 1, 5, &inter);
}
CASE(tag, "different-argument", "tag") {
    MPI_Comm side, inter;
    MPI_Comm_split(WORLD, is_last, rank, &side);
    MPI_Intercomm_create(side, 0, WORLD, is_last ? 0 : size - 1, is_last, &inter);
}
CASE(high, "different-argument", "high", 3) { MPI_Comm all; MPI_Intercomm_merge(last_against_rest(), rank, &all); }
CASE(window_call, "different-call", "MPI_Barrier, MPI_Win_create") {
    MPI_Win win;
    if (is_last) MPI_Barrier(WORLD);
    else MPI_Win_create(data, 4, 4, MPI_INFO_NULL, WORLD, &win);
}
CASE(fence, "different-call", "MPI_Win_fence, MPI_Win_free") {
    MPI_Win win = window();
    if (!is_last) MPI_Win_fence(0, win);
    MPI_Win_free(&win);
}
CASE(fence_assertion, "different-argument", "MPI_MODE_NOSUCCEED") { MPI_Win_fence(is_last ? MPI_MODE_NOSUCCEED : 0, window()); }

CASE(amode, "different-argument", "amode=CREATE|WRONLY") {
    MPI_File file;
    MPI_File_open(WORLD, "data.tmp", MPI_MODE_CREATE | (is_last ? MPI_MODE_WRONLY : MPI_MODE_RDWR), MPI_INFO_NULL, &file);
}
CASE(datarep, "different-argument", "datarep") {
    MPI_File_set_view(scratch_file(), 0, MPI_INT, MPI_INT, is_last ? "external32" : "native", MPI_INFO_NULL);
}
CASE(whence, "different-argument", "MPI_SEEK_END") { MPI_File_seek_shared(scratch_file(), 0, is_last ? MPI_SEEK_END : MPI_SEEK_SET); }
CASE(file_size, "different-argument", "size") { MPI_File_set_size(scratch_file(), 8 * is_last); }
CASE(wrong_end, "invalid-argument", "what was begun is MPI_File_write_all_begin") {
    MPI_File file = scratch_file();
    MPI_File_write_all_begin(file, data, 1, MPI_INT);
    MPI_File_read_all_end(file, data, MPI_STATUS_IGNORE);
}
CASE(no_end, "never-completed", "closed before its end") {
    MPI_File file = scratch_file();
    MPI_File_write_all_begin(file, data, 1, MPI_INT);
    MPI_File_close(&file);
}

CASE(skip, "skipped", "skipped MPI_Barrier and called MPI_Finalize") { if (!is_last) MPI_Barrier(WORLD); }
CASE(skip_on_copy, "skipped", "never arrived: rank") {
    MPI_Comm copy = copy_of_world();
    if (!is_last) MPI_Bcast(data, 1, MPI_INT, 0, copy);
}
CASE(leave, "skipped", "exited without calling MPI_Finalize", 2, nowhere) { if (is_last) exit(0); }
CASE(never_waited, "never-completed", "MPI_Ibarrier is never completed") {
    MPI_Ibarrier(WORLD, &request);
    if (!is_last) MPI_Wait(&request, MPI_STATUS_IGNORE);
}
CASE(freed_request, "never-completed", "freed") { MPI_Ibarrier(WORLD, &request), MPI_Request_free(&request); }
CASE(order, "order", "different order") {
    MPI_Comm copy = copy_of_world();
    MPI_Bcast(data, 1, MPI_INT, 0, is_last ? copy : WORLD);
    MPI_Bcast(data, 1, MPI_INT, 0, is_last ? WORLD : copy);
}
CASE(hang_in_receive, "deadlock", ": in MPI_Recv") {
    if (is_last) MPI_Recv(room, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
}
CASE(hang_outside, "hang", ": outside MPI") {
    while (is_last) sleep(100);
    MPI_Barrier(WORLD);
}
CASE(hang_without_collective, "deadlock", ": in MPI_Ssend") { MPI_Ssend(data, 1, MPI_INT, (rank + 1) % size, 0, WORLD); }

CASE(negative_count, "invalid-argument", "the count is -1") { MPI_Scan(data, room, is_last ? -1 : 1, MPI_INT, MPI_SUM, WORLD); }
CASE(null_buffer, "invalid-argument", "the send buffer is null") { MPI_Allgather(NULL, 1, MPI_INT, room, 1, MPI_INT, WORLD); }
CASE(null_communicator, "invalid-argument", "MPI_COMM_NULL") { MPI_Barrier(MPI_COMM_NULL); }
CASE(null_datatype, "invalid-argument", "MPI_DATATYPE_NULL") { MPI_Bcast(data, 1, MPI_DATATYPE_NULL, 0, WORLD); }
CASE(null_op, "invalid-argument", "MPI_OP_NULL") { MPI_Allreduce(data, room, 1, MPI_INT, MPI_OP_NULL, WORLD); }
CASE(root_out_of_range, "invalid-argument", "the root is") { MPI_Bcast(data, 1, MPI_INT, size, WORLD); }
CASE(unfit_op, "invalid-argument", "MPI_LAND is not defined for MPI_FLOAT") { MPI_Allreduce(data, room, 1, MPI_FLOAT, MPI_LAND, WORLD); }
CASE(aliased, "invalid-argument", "overlap") { MPI_Allreduce(data, data + 1, 2, MPI_INT, MPI_SUM, WORLD); }
CASE(after_finalize, "invalid-argument", "after MPI_Finalize") { MPI_Finalize(), MPI_Barrier(WORLD); }
