"""Is right, unless its argument is "root" or "message"."""

import sys
from array import array

from mpi4py import MPI

copy = MPI.COMM_WORLD.Dup()
values = array("i", [copy.rank] * 1000)
room = array("f" if "message" in sys.argv else "i", values)
copy.Allreduce(MPI.IN_PLACE, values)
copy.Ibarrier().Wait()
copy.Bcast(values, root=copy.rank if "root" in sys.argv else 0)  # broadcast
request = copy.Isend(values, 1 - copy.rank)  # sent
copy.Recv(room)  # received
values[0] += "message" in sys.argv
request.Wait()
copy.Free()
