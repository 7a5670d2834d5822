/* Correct programs that a careless checker would break. Each prints what it prints without one. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "cases.h"

#define NEXT ((rank + 1) % size)
#define PREVIOUS ((rank + size - 1) % size)
#define SAY(...) (rank ? 0 : printf(__VA_ARGS__))

/* Only MPI 4.1 has the first. */
extern int MPI_Buffer_flush(void) __attribute__((weak));
extern __typeof__(MPI_Comm_size) PMPI_Comm_size __attribute__((weak));

CASE(symbols) {
    const char *names[] = {"MPI_Send", "MPI_Send_c", "PMPI_Send_c", "MPI_Session_iflush_buffer", "ompi_mpi_comm_self"};
    for (int i = 0; i < 5; i++) SAY("%s %d\n", names[i], dlsym(RTLD_DEFAULT, names[i]) != NULL);
    SAY("weak %d %d\n", MPI_Buffer_flush != NULL, PMPI_Comm_size != NULL);
}

/* Open MPI attaches only so many pages to a window. */
CASE(heap_layout) {
    uintptr_t blocks[250];
    int pages = 1;
    for (int i = 0; i < 250; i++) {
        for (int j = 0; j < 4; j++) MPI_Send(data + j, 1, MPI_INT, MPI_PROC_NULL, 4 * i + j, WORLD);
        blocks[i] = (uintptr_t)malloc(3000);
        pages += i > 100 && blocks[i] - blocks[i - 1] != blocks[100] - blocks[99];
    }
    SAY("the blocks are %s\n", pages < 20 ? "side by side" : "scattered");
}

CASE(pending_copies) {
    MPI_Comm copies[10];
    MPI_Request all[10];
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < 10; i++) MPI_Comm_idup(WORLD, copies + i, all + i);
        MPI_Waitall(10, all, MPI_STATUSES_IGNORE);
        for (int i = 0; i < 10; i++) MPI_Comm_free(copies + i);
    }
    SAY("copied\n");
}

static void *allocate(void *is_over) {
    while (!*(volatile int *)is_over) MPI_Send(data, 1, MPI_INT, MPI_PROC_NULL, rand() % 999, WORLD), free(malloc(99));
    return NULL;
}

CASE(forks_beside_a_thread) {
    pthread_t other;
    int is_over = 0, status, total = 0;
    pthread_create(&other, NULL, allocate, &is_over);
    for (int i = 0; i < 20; i++) {
        fflush(stdout);
        if (fork() == 0) free(malloc(99)), MPI_Comm_rank(WORLD, &status), _exit(status + 1);
        wait(&status), total += WEXITSTATUS(status);
    }
    is_over = 1, pthread_join(other, NULL);
    SAY("children %d\n", total);
}

static void add(void *in, void *out, int *count, MPI_Datatype *type) {
    int bytes;
    MPI_Type_size(*type, &bytes);
    for (int i = 0; i < *count * bytes / 4; i++) ((int *)out)[i] += ((int *)in)[i];
}

/* The op runs while the checker lets the library make progress. */
CASE(callback_during_another_collective) {
    MPI_Op op;
    MPI_Op_create(add, 1, &op);
    for (int i = 0; i < 50; i++) {
        MPI_Iallreduce(data, room, 8, MPI_INT, op, WORLD, &request);
        MPI_Barrier(WORLD), MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Op_free(&op), SAY("sum %d\n", room[7]);
}

static void page_in(int signal, siginfo_t *fault, void *unused) {
    usleep(40000), mprotect((void *)((uintptr_t)fault->si_addr & -getpagesize()), getpagesize(), PROT_READ | PROT_WRITE);
}

/* One matched message that takes longer than the checker's patience. */
CASE(slow_message) {
    int bytes = 820 * getpagesize();
    char *buffer = mmap(NULL, bytes, rank ? PROT_READ : PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = page_in, .sa_flags = SA_SIGINFO}, NULL);
    if (rank == 1) MPI_Send(buffer, bytes, MPI_BYTE, 0, 0, WORLD);
    if (rank == 0) MPI_Recv(buffer, bytes, MPI_BYTE, 1, 0, WORLD, MPI_STATUS_IGNORE);
    SAY("received\n");
}

static void give_up(int signal) { MPI_Abort(WORLD, 5); }

CASE(abort_in_a_handler) {
    signal(SIGALRM, give_up), ualarm(200000, 0);
    for (int i = 0;; i++) MPI_Sendrecv(data, 1, MPI_INT, 0, i % 9999, room, 1, MPI_INT, 0, i % 9999, MPI_COMM_SELF, MPI_STATUS_IGNORE);
}

CASE(endless) {
    MPI_Barrier(WORLD), fclose(fopen("started", "w"));
    for (;; usleep(1000)) MPI_Sendrecv(data, 1, MPI_INT, NEXT, 0, room, 1, MPI_INT, PREVIOUS, 0, WORLD, MPI_STATUS_IGNORE);
}
