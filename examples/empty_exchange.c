/* A step of an exchange in which no rank has anything to send. It is legal, and aborts on MPICH. */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int size;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int *none = calloc(size, sizeof *none);
    MPI_Alltoallv(NULL, none, none, MPI_INT, NULL, none, none, MPI_INT, MPI_COMM_WORLD);
    free(none);
    return MPI_Finalize();
}
