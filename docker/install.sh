#!/bin/sh
# Installs the packages that DIR lists, one a line, in apt.txt, pypi.txt and conda.txt.
# Trust and mirror settings are read from DIR and never written to the system.
set -eu
inputs=$1
prefix=/opt/stack

export DEBIAN_FRONTEND=noninteractive APT_CONFIG="$inputs/apt.conf"
cat >"$APT_CONFIG" <<CONF
APT::Install-Recommends "false";
APT::Update::Error-Mode "any";
APT::Sandbox::User "root";
Acquire::Languages "none";
Acquire::Retries "3";
Dir::Cache "$inputs/cache";
Dir::State::lists "$inputs/lists";
CONF
mkdir -p "$inputs/cache/archives/partial" "$inputs/lists/partial"

if [ -s "$inputs/ca.crt" ]; then
    echo "Acquire::https::CaInfo \"$inputs/ca.crt\";" >>"$APT_CONFIG"
    export SSL_CERT_FILE="$inputs/ca.crt" PIP_CERT="$inputs/ca.crt"
fi

cat "$inputs/proxy.conf" >>"$APT_CONFIG"

# A mirror that the user chose comes first, then the base image's own, then the host's.
own=/etc/apt/sources.list.d/debian.sources
if [ -s "$inputs/chosen.list" ] || [ ! -f "$own" ]; then
    cat "$inputs/chosen.list" "$inputs/host.list" >"$inputs/sources.list"
    echo "Dir::Etc::sourcelist \"$inputs/sources.list\"; Dir::Etc::sourceparts \"-\";" >>"$APT_CONFIG"
else
    # Debian's own images enable only main; NVIDIA's libraries are in non-free.
    sed -i 's/^Components: main$/Components: main contrib non-free/' "$own"
fi

if [ -s "$inputs/apt.txt" ] || [ -s "$inputs/pypi.txt" ] || [ -s "$inputs/conda.txt" ]; then
    apt-get update
fi
xargs -r -d '\n' -a "$inputs/apt.txt" apt-get install --yes --

if [ -s "$inputs/pypi.txt" ] || [ -s "$inputs/conda.txt" ]; then
    apt-get install --yes --mark-auto python3-pip
    export PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore PIP_ONLY_BINARY=:all:
    # Debian's pip otherwise puts everything under $prefix/local.
    export DEB_PYTHON_INSTALL_LAYOUT=deb_system
    if [ -s "$inputs/conda.txt" ]; then
        pip install --target "$inputs/rattler" py-rattler==0.30.0
        XDG_CACHE_HOME="$inputs/cache" PYTHONPATH="$inputs/rattler" \
            python3 "$inputs/install_conda.py" "$inputs/conda.txt" "$prefix"
    fi
    xargs -r -d '\n' -a "$inputs/pypi.txt" pip install --ignore-installed --prefix "$prefix" --
    apt-get autoremove --yes --purge -o APT::AutoRemove::RecommendsImportant=false \
        -o APT::AutoRemove::SuggestsImportant=false
fi
