"""Prints the results of mpi4py's collectives on Python objects, which are built from several calls."""

from mpi4py import MPI
from mpi4py.util import pkl5

for world in (MPI.COMM_WORLD, pkl5.Intracomm(MPI.COMM_WORLD)):
    own = {"rank": "x" * world.rank}
    half = world.Split(world.rank % 2)
    results = [
        world.bcast(own, root=1),
        world.scatter([own] * world.size, root=1),
        world.allgather(own),
        world.alltoall([own] * world.size),
        world.allreduce([world.rank]),
        world.scan(world.rank),
        half.allgather(own),
        half.Create_intercomm(0, world, 1 - world.rank % 2).allreduce(world.rank),
        world.Create_cart([world.size]).neighbor_allgather(own),
    ]
    gathered = world.gather(results)
    if world.rank == 0:
        print(gathered)
