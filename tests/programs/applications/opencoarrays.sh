#!/bin/sh
set -eu
mpifort -g -fcoarray=lib "${0%/*}/coarrays.f90" "-lcaf_$MPI_FAMILY" -o program
"$@" mpiexec -n 2 ./program >log
grep ^results log
