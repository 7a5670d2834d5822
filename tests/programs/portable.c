/* Correct where it runs. Each CASE goes past a limit of some MPI, unless NEAR is set. */
#include "cases.h"

#define PAST (getenv("NEAR") ? 0 : 1)

CASE(tags) {
    for (int i = 0; i < 3; i++) MPI_Sendrecv(data, 1, MPI_INT, 1 - rank, (1 << 28) - 1 + PAST * i, room, 1, MPI_INT, 1 - rank, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE); // tags
}

CASE(communicators) {
    static MPI_Comm all[2047];
    for (int turn = 0; turn < 2; turn++) {
        for (int i = 0; i < 2046 + PAST; i++) MPI_Comm_dup(MPI_COMM_SELF, all + i); // communicators
        for (int i = 0; i < 2046 + PAST; i++) MPI_Comm_free(all + i);
    }
}

CASE(buffering) {
    static char message[4096];
    for (int bytes = 1; bytes <= (PAST ? 4096 : 2048); bytes *= 2) {
        MPI_Send(message, bytes, MPI_CHAR, 1 - rank, 0, WORLD); // buffering
        MPI_Recv(message, bytes, MPI_CHAR, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    }
}

CASE(no_data) {
    int none[2] = {0};
    MPI_Alltoallv(PAST ? NULL : data, none, none, MPI_INT, NULL, none, none, MPI_INT, WORLD); // no_data
}

CASE(short_value) {
    MPI_Info info;
    char value[9];
    MPI_Info_create(&info), MPI_Info_set(info, "colour", "blue");
    MPI_Info_get(info, "colour", 4 - PAST, value, data); // short_value
    MPI_Info_free(&info);
}

#if MPI_VERSION >= 4
CASE(large_count) {
    if (PAST) MPI_Bcast_c(data, 1, MPI_INT, 0, WORLD); // large_count
}
#endif

CASE(threads) {}

/* As PETSc counts down from the largest tag, and as others hash into the range. */
CASE(derived_tags) {
    int *largest;
    MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &largest, room);
    int tags[] = {*largest, *largest - 1, *largest / 2 + 7, getenv("FIXED_TAG") ? 1 << 30 : 0};
    for (int i = 0; i < 4; i++) MPI_Sendrecv_replace(data, 1, MPI_INT, 1 - rank, tags[i], 1 - rank, tags[i], WORLD, MPI_STATUS_IGNORE);
}

CASE(nobody) {
    MPI_Send(data, 1, MPI_INT, atoi(getenv("NOBODY")), 0, WORLD);
}

CASE(null_on_rank_0) {
    MPI_Exscan(data, rank || !PAST ? room : NULL, 1, MPI_INT, MPI_SUM, WORLD); // null_on_rank_0
}

CASE(untested) {
    int *largest;
    MPI_Attr_get(WORLD, MPI_TAG_UB, &largest, room);
}
