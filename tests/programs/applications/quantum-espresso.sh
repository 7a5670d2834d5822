#!/bin/sh
set -eu
"$@" mpiexec -n 2 pw.x -input "${0%/*}/silicon.pw" >log
grep '^! *total energy' log
grep -E 'force =|total +stress' log
