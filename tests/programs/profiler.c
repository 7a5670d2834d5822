/* Another PMPI tool, which the program is linked with. */
#include <mpi.h>
#include <stdio.h>

/* It passes allocations on, and sees no block freed. */
void *__libc_malloc(size_t bytes);
void *malloc(size_t bytes) { return __libc_malloc(bytes); }

int MPI_Barrier(MPI_Comm comm) {
    puts("profiled");
    return PMPI_Barrier(comm);
}

/* When optimised, it ends in a jump, so the return address is the program's. */
int MPI_Recv(void *buf, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm, MPI_Status *status) {
    return PMPI_Recv(buf, count, type, source, tag, comm, status);
}

/* A name that no library has to be trusted over. */
void MPIX_Profiler_version(void) {}
