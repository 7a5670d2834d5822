/* Two mistakes that a run can go on after, one of them in a library, and a leak. With an argument,
   also one that the library would refuse. */
#include <mpi.h>

void share(int rank);

#ifdef LIBRARY
void share(int rank) {
    int sent = 0;
    float received;
    MPI_Sendrecv(&sent, 1, MPI_INT, 1 - rank, 0, &received, 1, MPI_FLOAT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}
#else
static void hurry(int rank) {
    int sent = 0, received;
    MPI_Request request;
    MPI_Isend(&sent, 1, MPI_INT, 1 - rank, 1, MPI_COMM_WORLD, &request); // changed
    sent++;
    MPI_Recv(&received, 1, MPI_INT, 1 - rank, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
    int rank;
    MPI_Comm copy;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Comm_set_errhandler(copy, MPI_ERRORS_RETURN);
    if (argc > 1 && MPI_Send(&rank, 1, MPI_INT, 2, 0, copy) == MPI_SUCCESS) return 1;
    for (int turn = 0; turn < 50; turn++) share(rank), hurry(rank);
    MPI_Finalize();
}
#endif
