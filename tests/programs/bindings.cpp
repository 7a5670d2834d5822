// Agrees on every call, unless it is given an argument.
#include <mpi.h>

#include <stdexcept>

static void throw_error(MPI_Comm *, int *, ...) { throw std::runtime_error("MPI error"); }

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank, value = 0;
    MPI_Comm copy;
    MPI_Errhandler handler;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Comm_create_errhandler(throw_error, &handler);
    MPI_Comm_set_errhandler(copy, handler);
    try {
        MPI_Send(&value, 1, MPI_INT, 99, 0, copy);
        return 1;
    } catch (const std::runtime_error &) {
        // The exception has passed through the checker.
    }
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, copy);
    MPI_Barrier(copy);
    MPI_Bcast(&value, 1, MPI_INT, argc > 1 ? rank : 0, copy);  // blamed
    MPI_Finalize();
}
