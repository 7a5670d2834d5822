"""Writes one HDF5 file from all ranks, independently and collectively, and reads it back."""

import h5py
import numpy
from mpi4py import MPI

world = MPI.COMM_WORLD
row = numpy.arange(1000) * (world.rank + 1)
with h5py.File("all.h5", "w", driver="mpio", comm=world) as file:
    file.create_dataset("plain", (world.size, 1000), "i8")[world.rank] = row
    chunked = file.create_dataset("chunked", (1000, world.size), "i8", chunks=(64, 2))
    with chunked.collective:
        chunked[:, world.rank] = row
with h5py.File("all.h5", "r", driver="mpio", comm=world) as file:
    sums = [int(file[name][...].sum()) for name in file]
if world.rank == 0:
    print("sums", sums)
