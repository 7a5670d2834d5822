/* Times collectives through the checker and straight into the library, turn and turn about. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define BATCHES 101
#define MIB (1 << 20)

typedef int Allreduce(const void *, void *, int, MPI_Datatype, MPI_Op, MPI_Comm);
typedef int Bcast(void *, int, MPI_Datatype, int, MPI_Comm);

static Allreduce *allreduce[2] = {NULL, MPI_Allreduce};
static Bcast *bcast[2] = {NULL, MPI_Bcast};
static double sent[MIB / 8], received[MIB / 8];

static int ascending(const void *a, const void *b) { return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b); }

static void measure(const char *name, int is_bcast, int count, int calls) {
    double times[2][BATCHES];
    int rank;
    for (int batch = 0; batch < 2 * BATCHES; batch++) {
        int checked = batch % 2;
        MPI_Barrier(MPI_COMM_WORLD);
        double start = MPI_Wtime();
        for (int call = 0; call < calls; call++) {
            if (is_bcast) bcast[checked](sent, count, MPI_DOUBLE, 0, MPI_COMM_WORLD);
            else allreduce[checked](sent, received, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        }
        MPI_Barrier(MPI_COMM_WORLD);
        times[checked][batch / 2] = (MPI_Wtime() - start) / calls * 1e6;
    }
    for (int checked = 0; checked < 2; checked++) qsort(times[checked], BATCHES, sizeof(double), ascending);
    double bare = times[0][BATCHES / 2], checked = times[1][BATCHES / 2];
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) printf("%s: bare %.2f us, checked %.2f us; %.2f times\n", name, bare, checked, checked / bare);
}

int main(void) {
    Dl_info library;
    MPI_Init(NULL, NULL);
    dladdr(dlsym(RTLD_DEFAULT, "PMPI_Comm_rank"), &library);
    void *handle = dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    allreduce[0] = (Allreduce *)dlsym(handle, "PMPI_Allreduce");
    bcast[0] = (Bcast *)dlsym(handle, "PMPI_Bcast");
    for (int i = 0; i < MIB / 8; i++) sent[i] = i;
    measure("8-byte allreduce", 0, 1, 5000);
    measure("1 MiB allreduce", 0, MIB / 8, 20);
    measure("1 MiB broadcast", 1, MIB / 8, 20);
    MPI_Finalize();
    return 0;
}
