#!/bin/sh
set -eu
"$@" mpiexec -n 4 python3 "${0%/*}/objects.py" >log
grep '^\[' log
