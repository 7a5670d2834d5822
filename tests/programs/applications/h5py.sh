#!/bin/sh
set -eu
"$@" mpiexec -n 3 python3 "${0%/*}/parallel_hdf5.py" >log
grep ^sums log
