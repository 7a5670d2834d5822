/* Reads past an array on the stack, and stays within its frame. */
#include <mpi.h>

int main(int argc, char **argv) {
    int few[2] = {0}, many[64] = {0};
    MPI_Init(&argc, &argv);
    MPI_Sendrecv(few, 3, MPI_INT, 0, 0, many, 3, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
