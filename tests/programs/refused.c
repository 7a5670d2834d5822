/* Legal, since rank 0's receive buffer does not matter. MPICH 4 refuses it. */
#include <mpi.h>
#include <stddef.h>

int main(int argc, char **argv) {
    int rank, one = 1, before;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Exscan(&one, rank ? &before : NULL, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return MPI_Finalize();
}
