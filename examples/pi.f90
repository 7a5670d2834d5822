! A correct program whose output has a time in it.
program pi
  use mpi
  implicit none
  integer, parameter :: steps = 100000
  integer :: rank, ranks, step, error
  double precision :: part, whole, start

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  start = MPI_Wtime()
  part = 0
  do step = rank + 1, steps, ranks
    part = part + 4 / (1 + ((step - 0.5d0) / steps)**2) / steps
  end do
  call MPI_Reduce(part, whole, 1, MPI_DOUBLE_PRECISION, MPI_SUM, 0, MPI_COMM_WORLD, error)
  if (rank == 0) print '(a, f8.6, a, f9.6, a)', 'pi = ', whole, ' in ', MPI_Wtime() - start, ' s'
  call MPI_Finalize(error)
end program pi
