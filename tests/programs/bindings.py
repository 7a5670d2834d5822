"""Agrees on every call, unless it is given an argument."""

import sys
from array import array

from mpi4py import MPI

copy = MPI.COMM_WORLD.Dup()
values = array("i", [copy.rank])
copy.Allreduce(MPI.IN_PLACE, values)
copy.Ibarrier().Wait()
copy.Bcast(values, root=copy.rank if sys.argv[1:] else 0)  # blamed
