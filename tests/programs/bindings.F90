! Is right, unless its argument is "root" or "message". Built once for each of the three bindings.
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
  type(MPI_Request) :: requests(2)
  type(MPI_Datatype) :: expected
#else
  integer :: copy, requests(2), expected
#endif
  integer :: rank, root, error
  integer, volatile :: values(2), room(2)
  character(9) :: mistake

  call get_command_argument(1, mistake)
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  root = merge(rank, 0, mistake == 'root')
  expected = merge(MPI_REAL, MPI_INTEGER, mistake == 'message')
  values = rank
  call MPI_Comm_dup(MPI_COMM_WORLD, copy, error)
  call MPI_Allreduce(MPI_IN_PLACE, values, 2, MPI_INTEGER, MPI_SUM, copy, error)
  call MPI_Ibarrier(copy, requests(1), error)
  call MPI_Wait(requests(1), MPI_STATUS_IGNORE, error)
  call MPI_Bcast(values, 2, MPI_INTEGER, root, copy, error) ! broadcast
  call MPI_Irecv(room, 2, expected, MPI_ANY_SOURCE, 0, copy, requests(1), error) ! received
  call MPI_Isend(values, 2, MPI_INTEGER, 1 - rank, 0, copy, requests(2), error) ! sent
  if (mistake == 'message') values = 9
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
  if (any(requests /= MPI_REQUEST_NULL)) stop 1
  call MPI_Comm_free(copy, error)
  call MPI_Finalize(error)
end program
