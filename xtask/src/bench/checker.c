/* Times calls through the checker and straight into the library, turn and turn about. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#define BATCHES 101
#define MIB (1 << 20)
#define WORLD MPI_COMM_WORLD

/* Each has the library's own function, and then the checker's. */
static __typeof__(MPI_Allreduce) *allreduce[2] = {NULL, MPI_Allreduce};
static __typeof__(MPI_Send) *send[2] = {NULL, MPI_Send};
static __typeof__(MPI_Recv) *receive[2] = {NULL, MPI_Recv};
static __typeof__(MPI_Isend) *isend[2] = {NULL, MPI_Isend};
static __typeof__(MPI_Irecv) *irecv[2] = {NULL, MPI_Irecv};
static __typeof__(MPI_Waitall) *waitall[2] = {NULL, MPI_Waitall};
static double sent[MIB / 8], received[MIB / 8];
static int rank;

typedef void Step(int checked, int count);

static void reduce(int checked, int count) { allreduce[checked](sent, received, count, MPI_DOUBLE, MPI_SUM, WORLD); }

static void ping_pong(int checked, int count) {
    if (rank == 0) send[checked](sent, count, MPI_DOUBLE, 1, 0, WORLD);
    receive[checked](received, count, MPI_DOUBLE, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) send[checked](sent, count, MPI_DOUBLE, 0, 0, WORLD);
}

static void exchange(int checked, int count) {
    MPI_Request both[2];
    irecv[checked](received, count, MPI_DOUBLE, 1 - rank, 0, WORLD, both);
    isend[checked](sent, count, MPI_DOUBLE, 1 - rank, 0, WORLD, both + 1);
    waitall[checked](2, both, MPI_STATUSES_IGNORE);
}

static int ascending(const void *a, const void *b) { return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b); }

static void measure(const char *name, Step step, int count, int steps) {
    double times[2][BATCHES];
    for (int batch = 0; batch < 2 * BATCHES; batch++) {
        int checked = batch % 2;
        MPI_Barrier(WORLD);
        double start = MPI_Wtime();
        for (int done = 0; done < steps; done++) step(checked, count);
        times[checked][batch / 2] = (MPI_Wtime() - start) / steps * 1e6;
    }
    for (int checked = 0; checked < 2; checked++) qsort(times[checked], BATCHES, sizeof(double), ascending);
    double bare = times[0][BATCHES / 2], checked = times[1][BATCHES / 2];
    if (rank == 0) printf("%s: bare %.2f us, checked %.2f us; %.2f times\n", name, bare, checked, checked / bare);
}

/* Of rank 0, and of the supervisor, whose pid is the program's argument. */
static void print_memory(const char *when, const char *supervisor) {
    struct rusage own;
    char line[256];
    long peak = 0;
    snprintf(line, sizeof line, "/proc/%s/status", supervisor);
    FILE *status = fopen(line, "r");
    if (!status) abort();
    while (fgets(line, sizeof line, status)) sscanf(line, "VmHWM: %ld", &peak);
    fclose(status);
    getrusage(RUSAGE_SELF, &own);
    if (rank == 0) printf("peak memory %s: a rank %ld MB, the supervisor %ld MB\n", when, own.ru_maxrss / 1000, peak / 1000);
}

/* The checker has changed what the loader says, so the address comes from the library's file. */
static void *own(const char *function) {
    Dl_info library;
    char command[4096];
    unsigned long offset;
    dladdr(dlsym(RTLD_DEFAULT, "PMPI_Wtick"), &library);
    snprintf(command, sizeof command, "nm -D '%s' | grep ' %s$'", library.dli_fname, function);
    FILE *listed = popen(command, "r");
    if (!listed || fscanf(listed, "%lx", &offset) != 1) abort();
    pclose(listed);
    void *found = (char *)library.dli_fbase + offset;
    if (found == dlsym(RTLD_DEFAULT, function)) abort();
    return found;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    allreduce[0] = own("PMPI_Allreduce"), waitall[0] = own("PMPI_Waitall");
    send[0] = own("PMPI_Send"), receive[0] = own("PMPI_Recv");
    isend[0] = own("PMPI_Isend"), irecv[0] = own("PMPI_Irecv");
    for (int i = 0; i < MIB / 8; i++) sent[i] = i;
    measure("8-byte allreduce", reduce, 1, 5000);
    measure("8-byte ping-pong", ping_pong, 1, 2000);
    measure("8-byte nonblocking exchange", exchange, 1, 2000);
    measure("1 MiB allreduce", reduce, MIB / 8, 20);
    measure("1 MiB ping-pong", ping_pong, MIB / 8, 20);
    for (int messages = 4; argc > 1 && messages <= 10000000; messages += 4) {
        ping_pong(1, 1), exchange(1, 1);
        if (messages == 1000000) print_memory("after 1 million more messages", argv[1]);
        if (messages == 10000000) print_memory("after 10 million", argv[1]);
    }
    MPI_Finalize();
    return 0;
}
