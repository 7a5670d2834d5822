#!/bin/sh
set -eu
"$@" mpiexec -n 4 lmp -in "${0%/*}/liquid.lammps" >log
sed -n '/^ *Step/,/^Loop/p' log | grep -v ^Loop
