#!/bin/sh
set -eu
mpicc -g -I/usr/include/hypre "${0%/*}/hypre.c" -lHYPRE -o program
"$@" mpiexec -n 2 ./program >log
grep steps log
