/* As incorrect.c, for one-sided calls. Each window has 16 ints. */
#include "cases.h"

static MPI_Win win;

static void fence(void) { MPI_Win_fence(0, win); }
static void open_fenced(void) { win = window(), fence(); }
static void close_fenced(void) { fence(), MPI_Win_free(&win); }

CASE(no_epoch, "epoch", "outside an access epoch for rank 0") { MPI_Put(data, 1, MPI_INT, 0, 0, 1, MPI_INT, window()); }
CASE(other_rank_locked, "epoch", "outside an access epoch for rank 1") {
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win = window());
    MPI_Get(room, 1, MPI_INT, 1, 0, 1, MPI_INT, win);
}
CASE(no_closing_fence, "epoch", "the epoch of MPI_Put is still open") {
    open_fenced();
    MPI_Put(data, 1, MPI_INT, 0, rank, 1, MPI_INT, win);
    MPI_Win_free(&win);
}
CASE(locked_twice, "epoch", "the epoch of MPI_Win_lock is still open") {
    win = window();
    for (int i = 0; i < 2; i++) MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
}
CASE(never_locked, "epoch", "without MPI_Win_lock of that rank") { MPI_Win_unlock(0, window()); }
CASE(never_unlocked, "epoch", "MPI_Finalize is called while the epoch of MPI_Win_lock_all") { MPI_Win_lock_all(0, window()); }
CASE(never_started, "epoch", "without MPI_Win_start") { MPI_Win_complete(window()); }
CASE(past_the_end, "outside-window", "bytes 60 to 68 of rank 0's window, which has 64") {
    open_fenced();
    MPI_Get(room, 2, MPI_INT, 0, 15, 2, MPI_INT, win);
}
CASE(no_such_target, "invalid-argument", "target_rank is") {
    open_fenced();
    MPI_Put(data, 1, MPI_INT, size, 0, 1, MPI_INT, win);
}
CASE(target_type, "type-signature", "moves 1 x MPI_INT into 1 x MPI_FLOAT") {
    open_fenced();
    MPI_Put(data, 1, MPI_INT, 0, rank, 1, MPI_FLOAT, win);
    close_fenced();
}
CASE(target_count, "truncation", "room for only 1 x MPI_INT") {
    open_fenced();
    MPI_Put(data, 2, MPI_INT, 0, 0, 1, MPI_INT, win);
}
CASE(two_origins, "conflicting-access", "MPI_Put and MPI_Put access the same bytes") {
    open_fenced();
    MPI_Put(data, 2, MPI_INT, 0, rank, 2, MPI_INT, win);
    close_fenced();
}
CASE(with_itself, "conflicting-access", "rank 0: MPI_Put, on the same bytes of rank 1 again") {
    open_fenced();
    for (int i = 0; i < 2; i++) MPI_Put(data, 1, MPI_INT, (rank + 1) % size, 0, 1, MPI_INT, win);
    close_fenced();
}
CASE(after_many_others, "conflicting-access", "bytes 279996 to 280000") {
    enum { MANY = 70000 };
    MPI_Win_allocate(4 * MANY, 4, MPI_INFO_NULL, WORLD, &(int *){0}, &win), fence();
    for (int i = 0; rank == 0 && i <= MANY; i++) MPI_Put(data, 1, MPI_INT, 0, i - (i == MANY), 1, MPI_INT, win);
    close_fenced();
}
CASE(within_a_column, "conflicting-access", "bytes 32 to 36") {
    MPI_Datatype column;
    MPI_Type_vector(4, 1, 4, MPI_INT, &column), MPI_Type_commit(&column), open_fenced();
    if (rank == 0) MPI_Put(data, 4, MPI_INT, 0, 0, 1, column, win);
    if (is_last) MPI_Get(room, 2, MPI_INT, 0, 7, 2, MPI_INT, win);
    close_fenced();
}
CASE(request_is_no_flush, "conflicting-access", "MPI_Rput and MPI_Get") {
    MPI_Win_lock_all(0, win = window());
    MPI_Rput(data, 1, MPI_INT, 0, rank, 1, MPI_INT, win, &request), MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Get(room, 1, MPI_INT, 0, rank, 1, MPI_INT, win);
    MPI_Win_unlock_all(win), MPI_Win_free(&win);
}
CASE(origin_of_a_request_changed, "buffer-changed", "MPI_Rput has its buffer changed") {
    MPI_Win_lock_all(0, win = window());
    MPI_Rput(data, 1, MPI_INT, 0, rank, 1, MPI_INT, win, &request), data[0]++, MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(win), MPI_Win_free(&win);
}
CASE(no_flush, "conflicting-access", "MPI_Accumulate and MPI_Get") {
    MPI_Win_lock_all(0, win = window());
    MPI_Accumulate(data, 1, MPI_INT, 0, rank, 1, MPI_INT, MPI_SUM, win);
    MPI_Get(room, 1, MPI_INT, 0, rank, 1, MPI_INT, win);
    MPI_Win_unlock_all(win), MPI_Win_free(&win);
}
CASE(origin_changed, "buffer-changed", "completed it in MPI_Win_fence") {
    open_fenced();
    MPI_Put(data, 1, MPI_INT, 0, rank, 1, MPI_INT, win), data[0]++;
    close_fenced();
}
CASE(origin_reused, "buffer-overlap", "a pending MPI_Get writes") {
    open_fenced();
    for (int i = 0; i < 2; i++) MPI_Get(room, 1, MPI_INT, 0, i, 1, MPI_INT, win);
    close_fenced();
}
CASE(window_overrun, "buffer-overrun", "MPI_Win_create overruns base") {
    MPI_Win_create(malloc(16), 64, 4, MPI_INFO_NULL, WORLD, &win), MPI_Win_free(&win);
}
CASE(memory_freed_in_an_epoch, "buffer-changed", "the window's memory has been freed") {
    int *memory = malloc(16);
    MPI_Win_create(memory, 16, 4, MPI_INFO_NULL, WORLD, &win), MPI_Win_fence(0, win);
    free(memory), MPI_Win_fence(0, win), MPI_Win_free(&win);
}
CASE(memory_freed_first, "freed-early", "the window's memory has been freed") {
    int *memory = malloc(16);
    MPI_Win_create(memory, 16, 4, MPI_INFO_NULL, WORLD, &win), free(memory), MPI_Win_free(&win);
}
CASE(leaked_window, "leak", "a window from MPI_Win_create_dynamic") { MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win); }
