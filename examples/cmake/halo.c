/* Each rank passes its number to the next. With an argument, rank 1 receives the wrong type. */
#include <mpi.h>
#include <stdio.h>

#ifdef HAVE_MISFIRE
#include <misfire/mpi.h>
#else
#define MISFIRE_MPI_CHECK(call) call
#endif

int main(int argc, char **argv) {
    int rank, size, got = -1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    MPI_Datatype received = argc > 1 && rank == 1 ? MPI_FLOAT : MPI_INT;
    MISFIRE_MPI_CHECK(MPI_Sendrecv(&rank, 1, MPI_INT, next, 0, &got, 1, received, previous, 0,
                                   MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    printf("rank %d got %d\n", rank, got);
    MPI_Finalize();
    return got != previous;
}
