! Smooths a ring of values, with the statements that OpenCoarrays turns into one-sided calls.
program coarrays
  use iso_fortran_env, only: atomic_int_kind, event_type, lock_type
  use mpi
  implicit none
  integer, parameter :: n = 8
  real(8), allocatable :: ring(:)[:]
  real(8) :: total, strided(n / 2)
  integer :: visits[*], left, right, step, i, largest, error
  integer(atomic_int_kind) :: tickets[*], sold
  type(lock_type) :: door[*]
  type(event_type) :: ready[*]

  left = modulo(this_image() - 2, num_images()) + 1
  right = modulo(this_image(), num_images()) + 1
  allocate(ring(0:n + 1)[*])
  ring = [(this_image() * i**2, i = 0, n + 1)]
  visits = 0
  call atomic_define(tickets, 0)
  sync all

  do step = 1, 5
    ring(0)[right] = ring(n)
    ring(n + 1) = ring(1)[right]
    sync all
    ring(1:n) = (ring(0:n - 1) + ring(2:n + 1)) / 2
    sync images (*)
  end do
  strided = ring(1:n:2)[left]

  lock (door[1])
  visits[1] = visits[1] + this_image()
  unlock (door[1])
  call atomic_add(tickets[1], 10)
  event post (ready[right])
  event wait (ready)
  sync all

  total = sum(strided)
  largest = this_image()
  call co_sum(total)
  call co_max(largest)
  call co_broadcast(strided, num_images())
  call atomic_ref(sold, tickets)
  if (this_image() == 1) print '(a, 5f10.4, 3i4)', 'results', total, strided, largest, visits, sold
  deallocate(ring)
  ! OpenCoarrays frees its communicator with a message still on it, over which MPICH would abort.
  call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN, error)
end program
