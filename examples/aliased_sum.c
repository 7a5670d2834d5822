/* Sums into the variable that it sends. The standard forbids that, and has MPI_IN_PLACE for it. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    int rank, total = 1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Allreduce(&total, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) printf("total = %d\n", total);
    return MPI_Finalize();
}
