! Agrees on every call, unless it is given an argument. Built once for each of the three bindings.
program bindings
#if defined(F08)
  use mpi_f08
#elif defined(MODULE)
  use mpi
#endif
  implicit none
#if !defined(F08) && !defined(MODULE)
  include 'mpif.h'
#endif
#if defined(F08)
  type(MPI_Comm) :: copy
  type(MPI_Request) :: request
#else
  integer :: copy, request
#endif
  integer :: rank, root, error, values(2)

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  root = merge(rank, 0, command_argument_count() > 0)
  values = rank
  call MPI_Comm_dup(MPI_COMM_WORLD, copy, error)
  call MPI_Allreduce(MPI_IN_PLACE, values, 2, MPI_INTEGER, MPI_SUM, copy, error)
  call MPI_Ibarrier(copy, request, error)
  call MPI_Wait(request, MPI_STATUS_IGNORE, error)
  call MPI_Bcast(values, 2, MPI_INTEGER, root, copy, error) ! blamed
  call MPI_Finalize(error)
end program
