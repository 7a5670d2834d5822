#!/bin/sh
set -eu
printf '#include "oplsaa.ff/%s.itp"\n' forcefield spce >topol.top
printf '%s\n' '[ system ]' water '[ molecules ]' >>topol.top
gmx solvate -cs spc216.gro -box 3.2 1.8 1.8 -p topol.top -o conf.gro >log 2>&1
gmx grompp -f "${0%/*}/water.mdp" >log 2>&1
"$@" mpiexec -n 2 gmx_mpi mdrun -ntomp 1 -reprod >log
cksum confout.gro ener.edr
