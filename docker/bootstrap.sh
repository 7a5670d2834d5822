#!/bin/sh
# Unpacks a minimal Debian into DIR/rootfs.tar with the host's apt, as an ordinary user.
# No maintainer script runs here: base.Dockerfile runs them inside the new system.
set -eu
suite=$1 arch=$2 mirror=$3 keyring=$4 dir=$5 ca_bundle=${6-}

root=$dir/rootfs
debs=$root/debs
state=$dir/apt
mkdir -p "$debs/partial" "$state/lists/partial" "$state/empty"
: >"$state/status"
cp "$keyring" "$state/debian.gpg"
echo "deb $mirror $suite main" >"$state/sources.list"

# The host's proxy and credentials still apply; its sources, pins and hooks do not.
cat >"$state/apt.conf" <<CONF
#clear APT::Update;
#clear DPkg;
#clear APT::Architectures;
#clear APT::Default-Release;
APT::Architecture "$arch";
APT::Architectures { "$arch"; };
APT::Install-Recommends "false";
APT::Sandbox::User "$(id -un)";
APT::Update::Error-Mode "any";
Acquire::Languages "none";
Acquire::Retries "3";
Debug::NoLocking "true";
Dir::Cache "$state";
Dir::Cache::archives "$debs";
Dir::State "$state";
Dir::State::status "$state/status";
Dir::Etc::sourcelist "$state/sources.list";
Dir::Etc::sourceparts "$state/empty";
Dir::Etc::preferences "$state/status";
Dir::Etc::preferencesparts "$state/empty";
Dir::Etc::trustedparts "$state";
CONF
[ -z "$ca_bundle" ] || echo "Acquire::https::CaInfo \"$ca_bundle\";" >>"$state/apt.conf"
apt-get -c "$state/apt.conf" update
apt-get -c "$state/apt.conf" install --yes --download-only '?essential' apt mawk

for merged in bin sbin lib lib64; do
    mkdir -p "$root/usr/$merged"
    ln -s "usr/$merged" "$root/$merged"
done
for deb in "$debs"/*.deb; do
    dpkg-deb --fsys-tarfile "$deb" | tar -x -p --keep-directory-symlink -C "$root"
done
tar -c --owner=0 --group=0 --numeric-owner -f "$dir/rootfs.tar" -C "$root" .
rm -rf "$root" "$state"
