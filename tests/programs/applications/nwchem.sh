#!/bin/sh
set -eu
"$@" mpiexec -n 2 "nwchem.$MPI_FAMILY" "${0%/*}/water.nw" >log
grep -Eo 'Total SCF energy = +-[0-9]+\.[0-9]{8}' log
