#include <mpi.h>
int main(void) {
    int rank, value = 0;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Bcast(&value, 1, MPI_INT, rank, MPI_COMM_WORLD);
    return MPI_Finalize();
}
