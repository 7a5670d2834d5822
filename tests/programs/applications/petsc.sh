#!/bin/sh
set -eu
pkg-config --cflags --libs petsc | xargs mpicc -g "${0%/*}/petsc.c" -o program
"$@" mpiexec -n 2 ./program -viewer_binary_mpiio >log
grep steps log
cksum solution
