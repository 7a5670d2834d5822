/* Another PMPI tool, which the program is linked with. */
#include <mpi.h>
#include <stdio.h>

int MPI_Barrier(MPI_Comm comm) {
    puts("profiled");
    return PMPI_Barrier(comm);
}
