#!/bin/sh
# Makes this container node `one` or `two` of a cluster with Slurm and ssh, which share /shared,
# and then runs $1 as an ordinary user.
set -eu
useradd --uid 4321 --home-dir /shared --password '*' user
cat >/etc/slurm/slurm.conf <<CONF
ClusterName=test
SlurmctldHost=one
SlurmUser=root
StateSaveLocation=/tmp
SlurmdSpoolDir=/var/spool
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=one CPUs=1
NodeName=two CPUs=1
PartitionName=all Nodes=ALL Default=YES
CONF
echo CgroupPlugin=disabled >/etc/slurm/cgroup.conf
printf '%s\n' 'StrictHostKeyChecking no' 'LogLevel ERROR' >/etc/ssh/ssh_config
for host in one two; do
    until getent hosts $host >/dev/null; do sleep 0.2; done
done
install -d -o munge /run/munge /run/sshd
chown root /run/sshd
runuser -u munge -- munged
/usr/sbin/sshd

if [ "$(hostname)" = one ]; then
    chown user /shared
    runuser -u user -- sh -c 'mkdir ~/.ssh; ssh-keygen -qN "" -t ed25519 -f ~/.ssh/id_ed25519; cp ~/.ssh/*.pub ~/.ssh/authorized_keys'
    slurmctld
    slurmd
    timeout 120 sh -c 'until sinfo --noheader --format="%D %t" | grep -qx "2 idle"; do sleep 0.5; done'
else
    slurmd
fi
cd /shared
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp
timeout --foreground 900 runuser -u user -- sh -ec "$1"
