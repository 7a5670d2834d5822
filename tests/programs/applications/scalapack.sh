#!/bin/sh
set -eu
tests=$(echo /usr/lib/*/scalapack/"$MPI_FAMILY"-tests)
cp "$tests"/*.dat .
"$@" mpiexec -n 4 "$tests/$PROGRAM" >log
grep 'tests completed' log
