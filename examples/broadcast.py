"""Rank 0 sends integers, and the others take the same bytes for floats."""

from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
values = array("i", [1, 2, 3]) if world.rank == 0 else array("f", [0, 0, 0])
world.Bcast(values, root=0)
