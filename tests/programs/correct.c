/* Legal programs that a checker could take for wrong, or could break. */
#include <malloc.h>
#include <pthread.h>

#include "cases.h"

#define EXPECT(condition)                                                      \
    do {                                                                       \
        if (!(condition)) {                                                    \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition);    \
            MPI_Abort(WORLD, 9);                                               \
        }                                                                      \
    } while (0)

static int total(void) { return size * (size + 1) / 2; }

CASE(legal_ends_of_a_line) {
    int beside[] = {rank ? rank - 1 : MPI_PROC_NULL, is_last ? MPI_PROC_NULL : rank + 1};
    MPI_Comm graph;
    MPI_Dist_graph_create_adjacent(WORLD, 2, beside, MPI_UNWEIGHTED, 2, beside, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &graph);
    MPI_Comm_free(&graph);
}

/* Each type's bounds start at 0, where its empty member is, and its only int lies further on. */
CASE(legal_types_that_begin_with_nothing) {
    MPI_Datatype members[] = {MPI_INT, MPI_INT}, out[4], in[4];
    int to[4] = {0}, from[4] = {0}, zeros[4] = {0};
    MPI_Type_contiguous(0, MPI_INT, &members[0]);
    MPI_Type_create_struct(2, ones, (MPI_Aint[]){0, 4}, members, out);
    MPI_Type_create_struct(2, ones, (MPI_Aint[]){0, 16}, members, in);
    MPI_Type_commit(out), MPI_Type_commit(in);
    for (int peer = 1; peer < size; peer++) out[peer] = out[0], in[peer] = in[0];
    to[(rank + 1) % size] = from[(rank + size - 1) % size] = 1;
    MPI_Alltoallw(data, to, zeros, out, data, from, zeros, in, WORLD);
}

/* The sent type is as large as its bounds, yet leaves out the element that is received into. */
CASE(legal_type_that_repeats_an_element) {
    MPI_Datatype repeating, alternate;
    MPI_Type_create_indexed_block(3, 1, (int[]){0, 0, 2}, MPI_INT, &repeating);
    MPI_Type_vector(3, 1, 2, MPI_INT, &alternate);
    MPI_Type_commit(&repeating), MPI_Type_commit(&alternate);
    MPI_Gather(data, 1, repeating, data + 1, 1, alternate, 0, WORLD);
}

CASE(legal_in_place_block) {
    MPI_Reduce_scatter_block(MPI_IN_PLACE, data, 1, MPI_INT, MPI_SUM, WORLD);
    EXPECT(data[0] == total());
}

#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
CASE(legal_unnamed_pair) {
    struct { double value; long index; } own = {rank, rank}, best;
    MPI_Datatype pair;
    MPI_Type_get_value_index(MPI_DOUBLE, MPI_LONG, &pair);
    if (pair == MPI_DATATYPE_NULL) return;
    MPI_Allreduce(&own, &best, 1, pair, MPI_MAXLOC, WORLD);
    EXPECT(best.index == size - 1);
}
#endif

CASE(legal_equal_signatures) {
    MPI_Datatype vector, nested = pair_of(1, MPI_2INT, MPI_INT);
    MPI_Type_vector(2, 3, 4, MPI_INT, &vector);
    MPI_Type_commit(&vector);
    MPI_Bcast(data, (int[]){6, 1, 2, 3}[rank], (MPI_Datatype[]){MPI_INT, vector, nested, MPI_2INT}[rank], 0, WORLD);
    EXPECT(data[0] == 1);
    MPI_Bcast(calloc(2, 16), 2, is_last ? MPI_DOUBLE_INT : pair_of(1, MPI_DOUBLE, MPI_INT), 0, WORLD);
    MPI_Bcast(data, 0, is_last ? MPI_FLOAT : MPI_INT, 0, WORLD);
    MPI_Bcast(data, rank ? 2 : 8, rank ? MPI_INT : MPI_PACKED, 0, WORLD);
    /* The freed handle comes back as another type. */
    MPI_Type_free(&vector);
    MPI_Type_contiguous(2, MPI_DOUBLE, &vector);
    MPI_Type_commit(&vector);
    MPI_Bcast(calloc(2, 8), is_last ? 1 : 2, is_last ? vector : MPI_DOUBLE, 0, WORLD);
#if MPI_VERSION >= 4
    MPI_Datatype large;
    MPI_Type_create_struct_c(2, (MPI_Count[]){1, 2}, (MPI_Count[]){0, 4}, (MPI_Datatype[]){MPI_INT, MPI_INT}, &large);
    MPI_Type_commit(&large);
    if (is_last) MPI_Bcast_c(data, 1, large, 0, WORLD);
    else MPI_Bcast(data, 3, MPI_INT, 0, WORLD);
    MPI_Alltoallv_c(data, (MPI_Count[]){1, 1, 1, 1}, (MPI_Aint[]){0, 1, 2, 3}, MPI_INT, room, (MPI_Count[]){1, 1, 1, 1}, (MPI_Aint[]){0, 1, 2, 3}, MPI_INT, WORLD);
#endif
}

CASE(legal_arguments_that_do_not_matter) {
    MPI_Gather(rank ? data : MPI_IN_PLACE, rank ? 1 : -7, rank ? MPI_INT : MPI_DATATYPE_NULL, rank ? NULL : room, rank ? -7 : 1, rank ? MPI_DATATYPE_NULL : MPI_INT, 0, WORLD);
    MPI_Scatterv(rank ? NULL : data, rank ? NULL : ones, rank ? NULL : places, MPI_INT, rank ? room : MPI_IN_PLACE, 1, MPI_INT, 0, WORLD);
    MPI_Reduce(data, rank ? data : room, 1, MPI_INT, MPI_SUM, 0, WORLD);
    EXPECT(rank || room[0] == total());
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, room, ones, places, MPI_INT, WORLD);
    MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, MPI_DATATYPE_NULL, room, ones, places, MPI_INT, WORLD);
    MPI_Scan(is_last ? MPI_IN_PLACE : data, room, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Reduce_scatter(data, rank ? NULL : room, (int[]){2, 0, 0, 0}, MPI_INT, MPI_SUM, WORLD);
    MPI_Bcast(NULL, 0, MPI_INT, 0, WORLD);
}

CASE(legal_buffers_that_only_look_wrong) {
    MPI_Aint address;
    MPI_Datatype absolute, even, odd;
    MPI_Get_address(data, &address);
    MPI_Type_create_hindexed(1, ones, &address, MPI_INT, &absolute);
    MPI_Type_commit(&absolute);
    MPI_Bcast(MPI_BOTTOM, 1, absolute, 0, WORLD);
    MPI_Type_create_resized(MPI_INT, 0, 8, &even);
    MPI_Type_create_hindexed(1, ones, (MPI_Aint[]){4}, even, &odd);
    MPI_Type_commit(&even), MPI_Type_commit(&odd);
    MPI_Alltoall(data, 2, even, data, 2, odd, WORLD);
}

static void add(void *in, void *inout, int *length, MPI_Datatype *type) {
    (void)length, (void)type;
    *(int *)inout += *(int *)in;
}

CASE(legal_uneven_amounts_and_user_ops) {
    int sent[4], received[4];
    for (int peer = 0; peer < size; peer++) sent[peer] = (rank + 2 * peer) % 4, received[peer] = (peer + 2 * rank) % 4;
    MPI_Alltoallv(data, sent, places, MPI_INT, room, received, places, MPI_INT, WORLD);
    MPI_Igatherv(data, rank, MPI_INT, room, (int[]){0, 1, 2, 3}, places, MPI_INT, size - 1, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Op unused, sum;
    if (is_last) MPI_Op_create(add, 0, &unused);
    MPI_Op_create(add, 1, &sum);
    MPI_Allreduce(data, room, 1, MPI_INT, sum, WORLD);
    EXPECT(room[0] == total());
}

CASE(legal_messages_are_left_alone) {
    MPI_Status status;
    int has_more;
    MPI_Irecv(room, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
    MPI_Bcast(data + 1, 1, MPI_INT, 0, WORLD);
    MPI_Send(&rank, 1, MPI_INT, (rank + 1) % size, 0, WORLD);
    MPI_Wait(&request, &status);
    EXPECT(room[0] == status.MPI_SOURCE && status.MPI_TAG == 0);
    MPI_Barrier(WORLD);
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &has_more, &status);
    EXPECT(!has_more);
    MPI_Barrier(WORLD);
}

CASE(legal_transfer_progresses_during_a_collective) {
    static char big[1 << 22];
    if (rank == 0) MPI_Irecv(big, sizeof big, MPI_CHAR, 1, 1, WORLD, &request);
    if (rank == 1) MPI_Ssend(big, sizeof big, MPI_CHAR, 0, 1, WORLD);
    MPI_Barrier(WORLD);
    if (rank == 0) MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Rank 1 starts its collectives only once rank 0 has started its own, tested them and gone on. */
CASE(legal_nonblocking_calls_do_not_block) {
    MPI_Request requests[3];
    MPI_Comm copy;
    int flag, index;
    if (rank == 1) MPI_Recv(room, 1, MPI_INT, 0, 2, WORLD, MPI_STATUS_IGNORE);
    MPI_Ibarrier(WORLD, &requests[0]);
    MPI_Comm_idup(WORLD, &copy, &requests[1]);
    requests[2] = MPI_REQUEST_NULL;
    if (rank == 0) {
        MPI_Testany(3, requests, &index, &flag, MPI_STATUS_IGNORE);
        EXPECT(!flag);
        MPI_Testsome(3, requests, &flag, room, MPI_STATUSES_IGNORE);
        EXPECT(flag == 0);
        MPI_Testall(3, requests, &flag, MPI_STATUSES_IGNORE);
        MPI_Request_get_status(requests[0], &flag, MPI_STATUS_IGNORE);
        MPI_Isend(data, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[2]);
        MPI_Waitany(3, requests, &index, MPI_STATUS_IGNORE);
        EXPECT(index == 2);
        MPI_Send(data, 1, MPI_INT, 1, 2, WORLD);
    }
    for (flag = 0; flag != MPI_UNDEFINED;) MPI_Waitsome(3, requests, &flag, room, MPI_STATUSES_IGNORE);
    MPI_Barrier(copy);
    MPI_Comm_free(&copy);
}

CASE(legal_orders_that_may_differ) {
    MPI_Comm copy = copy_of_world();
    MPI_Request requests[2];
    MPI_Ibcast(data, 1, MPI_INT, 0, is_last ? copy : WORLD, &requests[0]);
    MPI_Ibcast(room, 1, MPI_INT, 0, is_last ? WORLD : copy, &requests[1]);
    MPI_Barrier(copy);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Barrier_init(copy, MPI_INFO_NULL, &requests[0]);
    MPI_Allreduce_init(data + 1, room, 1, MPI_INT, MPI_SUM, copy, MPI_INFO_NULL, &requests[1]);
    for (int round = 0; round < 3; round++) {
        if (is_last) MPI_Start(&requests[1]), MPI_Start(&requests[0]);
        else MPI_Startall(2, requests);
        for (int done = 0; !done;) MPI_Test(&requests[0], &done, MPI_STATUS_IGNORE);
        MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
        EXPECT(room[0] == total());
    }
    MPI_Request_free(&requests[0]), MPI_Request_free(&requests[1]);
    if (is_last) MPI_Comm_free(&copy);
}

CASE(legal_intercommunicators) {
    MPI_Comm inter = last_against_rest(), copy, all;
    int root = is_last ? size - 2 : rank == size - 2 ? MPI_ROOT : MPI_PROC_NULL;
    MPI_Comm_dup(inter, &copy);
    MPI_Bcast(data, root == MPI_PROC_NULL ? 0 : 1, MPI_INT, root, copy);
    MPI_Ireduce(data, room, 1, MPI_INT, MPI_SUM, root, inter, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Gatherv(data, 1, MPI_INT, room, ones, places, MPI_INT, is_last ? MPI_ROOT : 0, inter);
    MPI_Allgather(calloc(1, 8), is_last ? 1 : 2, is_last ? MPI_DOUBLE : MPI_INT, calloc(size, 8), is_last ? 2 : 1, is_last ? MPI_INT : MPI_DOUBLE, inter);
    MPI_Reduce_scatter_block(data, room, is_last ? size - 1 : 1, MPI_INT, MPI_SUM, inter);
    MPI_Intercomm_merge(inter, is_last ? 0 : rank + 1, &all);
    MPI_Barrier(all);
    MPI_Comm_free(&all), MPI_Comm_free(&copy), MPI_Comm_free(&inter);
}

CASE(legal_groups_and_topologies) {
    MPI_Group everyone, pair;
    MPI_Comm comm;
    MPI_Comm_group(WORLD, &everyone);
    MPI_Group_incl(everyone, (rank ^ 1) < size ? 2 : 1, (int[]){rank & ~1, rank | 1}, &pair);
    MPI_Comm_create(WORLD, pair, &comm);
    for (int round = 0; round < 2 + rank / 2; round++) MPI_Comm_create_group(WORLD, pair, round, &comm), MPI_Barrier(comm);
    MPI_Comm_split_type(WORLD, is_last ? MPI_UNDEFINED : MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
    MPI_Neighbor_alltoallv(data, (int[]){1, 2}, places, MPI_INT, room, (int[]){2, 1}, places, MPI_INT, line(0));
    MPI_Neighbor_allgather(data, 1, MPI_INT, room, 1, MPI_INT, line(rank + 1));
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    MPI_Dist_graph_create_adjacent(WORLD, 1, &previous, ones, 1, &next, ones, MPI_INFO_NULL, 0, &comm);
    int sent = rank + 1, received = previous + 1;
    MPI_Ineighbor_alltoallv(data, &sent, places, MPI_INT, room, &received, places, MPI_INT, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT(room[0] == previous + 1);
}

CASE(legal_files_and_windows) {
    MPI_File file = scratch_file();
    MPI_File_set_view(file, 16 * rank, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_write_all_begin(file, data, rank + 1, MPI_INT);
    MPI_File_write_all_end(file, data, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_File_iread_at_all(file, 0, room, 1, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT(room[0] == rank + 1);
    MPI_File_close(&file);
    MPI_Win win = window();
    MPI_Win_fence(MPI_MODE_NOPRECEDE | (is_last ? MPI_MODE_NOSTORE : 0), win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    MPI_Win_free(&win);
}

static int copies, deletions;

static int count_copy(MPI_Comm comm, int key, void *state, void *in, void *out, int *keep) {
    (void)comm, (void)key, (void)state;
    *(void **)out = in, *keep = 1, copies++;
    return MPI_SUCCESS;
}

static int count_deletion(MPI_Comm comm, int key, void *value, void *state) {
    (void)key, (void)value, (void)state;
    if (comm == MPI_COMM_SELF) MPI_Barrier(WORLD);
    deletions++;
    return MPI_SUCCESS;
}

CASE(legal_attribute_callbacks) {
    int key;
    MPI_Comm first = copy_of_world(), second;
    MPI_Comm_create_keyval(count_copy, count_deletion, &key, NULL);
    MPI_Comm_set_attr(first, key, NULL);
    MPI_Comm_dup(first, &second);
    MPI_Barrier(second);
    MPI_Comm_free(&second), MPI_Comm_free(&first);
    EXPECT(copies == 1 && deletions == 2);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

/* Longer than the tests' timeout, with one rank waiting while two others keep each other busy. */
CASE(slow_but_moving) {
    for (int round = 0; rank < 2 && round < 20; round++) {
        usleep(200000);
        MPI_Sendrecv(data, 1, MPI_INT, 1 - rank, 0, room, 1, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Barrier(WORLD);
    sleep(3);
}

static void *reduce_often(void *comm) {
    int own = rank + 1, sum;
    MPI_Request pending;
    for (int round = 0; round < 20; round++) {
        if (round % 2) MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, *(MPI_Comm *)comm);
        else MPI_Iallreduce(&own, &sum, 1, MPI_INT, MPI_SUM, *(MPI_Comm *)comm, &pending), MPI_Wait(&pending, MPI_STATUS_IGNORE);
        EXPECT(sum == total());
    }
    return NULL;
}

/* For a second the ranks wait on different communicators, until each one's other thread comes. */
CASE(threads) {
    MPI_Comm comms[] = {copy_of_world(), copy_of_world()};
    pthread_t other;
    pthread_create(&other, NULL, reduce_often, &comms[is_last]);
    sleep(1);
    reduce_often(&comms[!is_last]);
    pthread_join(other, NULL);
}

CASE(many_communicators) {
    size_t early = 0;
    for (int round = 0; round < 100000; round++) {
        MPI_Comm copy = copy_of_world();
        MPI_Ibarrier(copy, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Comm_free(&copy);
        if (round == 10000) early = mallinfo2().uordblks;
    }
    /* Less than the smallest allocation a round. */
    EXPECT(mallinfo2().uordblks < early + 90000 * 8);
}

/* The long block lies where the short ones were. */
CASE(legal_reused_memory) {
    static char *short_ones[2000];
    for (int i = 0; i < 2000; i++) short_ones[i] = malloc(200);
    for (int i = 0; i < 2000; i++) free(short_ones[i]);
    char *long_one = calloc(100, 1000), *other = malloc(1000);
    for (int at = 0; at < 99000; at += 1000)
        MPI_Sendrecv(long_one + at, 1000, MPI_CHAR, 0, 0, other, 1000, MPI_CHAR, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
}
