#!/bin/sh
set -eu
export PYTHONPATH=/opt/stack/lib/python3/dist-packages
python3 -c 'import mpi4py; print(mpi4py.__file__)' | grep "^$PYTHONPATH"
# The wheel looks for MPICH under the name libmpi.so, which Debian does not give it.
[ "$MPI_FAMILY" != mpich ] || export MPI4PY_LIBMPI=libmpich.so.12
"$@" mpiexec -n 2 python3 "${0%/*}/objects.py" >log
grep '^\[' log
