// Is right, unless its argument is "root" or "message".
#include <mpi.h>

#include <stdexcept>
#include <string>
#include <vector>

static void throw_error(MPI_Comm *, int *, ...) { throw std::runtime_error("MPI error"); }

[[gnu::noinline]] static void share(const double &value, MPI_Comm comm) {
    static double sum;
    MPI_Allreduce(&value, &sum, 1, MPI_DOUBLE, MPI_SUM, comm);
}

// The optimiser puts the nameless double where `size` will be.
[[gnu::noinline]] static void share_a_temporary(int rank, MPI_Comm comm) {
    int size;
    share(rank + 0.5, comm);
    MPI_Comm_size(comm, &size);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    std::string mistake = argc > 1 ? argv[1] : "";
    int rank, value = 0;
    MPI_Comm copy;
    MPI_Errhandler handler;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Comm_create_errhandler(throw_error, &handler);
    MPI_Comm_set_errhandler(copy, handler);
    try {
        MPI_Comm_call_errhandler(copy, MPI_ERR_OTHER);
        return 1;
    } catch (const std::runtime_error &) {
        // The exception has passed through the checker.
    }
    share_a_temporary(rank, copy);
    MPI_Barrier(copy);
    MPI_Bcast(&value, 1, MPI_INT, mistake == "root" ? rank : 0, copy);  // broadcast
    std::vector<int> values(2), room(2);
    MPI_Request request;
    MPI_Datatype expected = mistake == "message" ? MPI_FLOAT : MPI_INT;
    MPI_Isend(values.data(), 2, MPI_INT, 1 - rank, 0, copy, &request);  // sent
    MPI_Recv(room.data(), 2, expected, 1 - rank, 0, copy, MPI_STATUS_IGNORE);  // received
    values[1] += mistake == "message";
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_free(&copy);
    MPI_Finalize();
}
