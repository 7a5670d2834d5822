#!/bin/sh
set -eu
export WM_PROJECT_DIR=/usr/share/openfoam
cp -R "${0%/*}"/cavity/* .
blockMesh >log
decomposePar >log
"$@" mpiexec -n 2 icoFoam -parallel >log
grep -E 'Solving for|continuity errors' log
cksum processor*/0.05/U
