#!/bin/sh
set -eu
cp "${0%/*}/hpccinf.txt" .
"$@" mpiexec -n 2 hpcc >log
grep -x Success=1 hpccoutf.txt
grep -E '^(HPL_Rnorm|PTRANS_resid|MPIFFT_maxErr|.*_Errors=)' hpccoutf.txt
