#!/bin/sh
set -eu
"$@" mpiexec -n 3 /usr/lib/mumps/dsimpletest </usr/lib/mumps/input_simpletest_real >log
grep 'Solution is' log
