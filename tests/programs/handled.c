/* Errors that the program handles, and then goes on from. Each case has words of its one warning. */
#include <assert.h>
#include <setjmp.h>

#include "cases.h"

#define IGNORE MPI_STATUS_IGNORE
#define FAILS(call) assert((call) != MPI_SUCCESS)
#define WORKS(call) assert((call) == MPI_SUCCESS)

static void exchange(MPI_Comm comm) {
    WORKS(MPI_Sendrecv(data, 1, MPI_INT, 1 - rank, 0, room, 1, MPI_INT, 1 - rank, 0, comm, IGNORE));
    WORKS(MPI_Barrier(comm));
}

static MPI_Comm returning(void) {
    MPI_Comm comm = copy_of_world();
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    return comm;
}

static void finish(MPI_Comm comm) { exchange(comm), MPI_Comm_free(&comm); }

CASE(predefined, "handled-error", "cannot be freed; the error is returned to the program") {
    MPI_Comm self = MPI_COMM_SELF;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN), MPI_Comm_set_errhandler(self, MPI_ERRORS_RETURN);
    FAILS(MPI_Comm_free(&self));
    exchange(WORLD);
}
CASE(rank_out_of_range, "handled-error", "dest is 2") {
    MPI_Comm comm = returning();
    for (int i = 0; i < 1000; i++) FAILS(MPI_Isend(data, 1, MPI_INT, size, 0, comm, &request));
    finish(comm);
}
CASE(send_that_is_not_made, "handled-error", "count is -1") {
    MPI_Comm comm = returning();
    FAILS(MPI_Send(data, -1, MPI_FLOAT, 1 - rank, 0, comm));
    finish(comm);
}
CASE(collective_on_one_rank, "handled-error", "the root is 9") {
    MPI_Comm comm = returning();
    if (is_last) FAILS(MPI_Bcast(data, 1, MPI_INT, 9, comm));
    finish(comm);
}
CASE(truncation, "handled-error", "too long for its receive of 1 x MPI_INT") {
    MPI_Comm comm = returning();
    if (is_last) FAILS(MPI_Recv(room, 1, MPI_INT, 0, 0, comm, IGNORE));
    else MPI_Send(data, 2, MPI_INT, 1, 0, comm);
    finish(comm);
}
CASE(truncation_in_a_wait, "handled-error", "too long for its receive of 1 x MPI_INT") {
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    if (is_last) MPI_Irecv(room, 1, MPI_INT, 0, 0, WORLD, &request);
    else MPI_Send(data, 2, MPI_INT, 1, 0, WORLD);
    if (is_last) FAILS(MPI_Waitall(1, &request, MPI_STATUSES_IGNORE));
    exchange(WORLD);
}
CASE(truncation_after_a_probe, "handled-error", "too long for its receive of 1 x MPI_INT") {
    MPI_Message message;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    if (is_last) MPI_Mprobe(0, 0, WORLD, &message, IGNORE);
    else MPI_Send(data, 2, MPI_INT, 1, 0, WORLD);
    if (is_last) FAILS(MPI_Mrecv(room, 1, MPI_INT, &message, IGNORE));
    exchange(WORLD);
}
CASE(no_room_to_buffer, "handled-error", "MPI_ERR_BUFFER") {
    MPI_Comm comm = returning();
    MPI_Buffer_attach(malloc(MPI_BSEND_OVERHEAD), MPI_BSEND_OVERHEAD);
    static float many[1 << 20];
    FAILS(MPI_Bsend(many, 1 << 20, MPI_FLOAT, 1 - rank, 0, comm));
    MPI_Comm_free(&comm), exchange(WORLD);
}
CASE(file, "handled-error", "opened with MPI_MODE_RDONLY") {
    MPI_File file = scratch_file();
    MPI_File_close(&file), MPI_File_open(WORLD, "data.tmp", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    FAILS(MPI_File_write(file, data, 1, MPI_INT, IGNORE));
    WORKS(MPI_File_close(&file));
}
CASE(file_that_is_not_opened, "handled-error", "RDONLY with CREATE") {
    FAILS(MPI_File_open(WORLD, "data.tmp", MPI_MODE_RDONLY | MPI_MODE_CREATE, MPI_INFO_NULL, &(MPI_File){0}));
    exchange(WORLD);
}
CASE(lock_that_is_not_taken, "handled-error", "lock_type is 99") {
    MPI_Win win = window();
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    FAILS(MPI_Win_lock(99, 0, 0, win));
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win), MPI_Win_unlock(0, win), MPI_Win_free(&win);
}

#ifdef MPICH
/* There, what has no handler of its own uses the one that the world has by now. */
CASE(mpich_handler_of_the_world, "handled-error", "dest is 2") {
    MPI_Comm comm = copy_of_world();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    FAILS(MPI_Send(data, 1, MPI_INT, size, 0, comm));
    finish(comm);
}
#endif

static jmp_buf caught;
static void jump(MPI_Comm *comm, int *code, ...) { longjmp(caught, 1); }

static void set_jumping(void) {
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(jump, &handler), MPI_Comm_set_errhandler(WORLD, handler);
}

CASE(truncation_that_jumps, "handled-error", "too long for its receive of 1 x MPI_INT") {
    set_jumping();
    if (!is_last) MPI_Send(data, 2, MPI_INT, 1, 0, WORLD);
    else if (!setjmp(caught)) MPI_Recv(room, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, IGNORE), abort();
    exchange(WORLD);
}
CASE(truncation_that_jumps_from_a_wait, "handled-error", "too long for its receive of 1 x MPI_INT") {
    set_jumping();
    if (!is_last) MPI_Send(data, 2, MPI_INT, 1, 0, WORLD);
    else if (!setjmp(caught)) MPI_Irecv(room, 1, MPI_INT, 0, 0, WORLD, &request), MPI_Wait(&request, IGNORE), abort();
    exchange(WORLD);
}
CASE(handler_that_jumps, "handled-error", "tag is -5") {
    set_jumping();
    if (!setjmp(caught)) MPI_Send(data, 1, MPI_INT, 0, -5, WORLD), abort();
    exchange(WORLD);
}
