#!/bin/sh
# Installs the packages that DIR lists, one a line, in apt.txt, dnf.txt, pypi.txt and conda.txt.
# Trust and mirror settings are read from DIR and never written to the system.
# With ROOT and ARCH, apt's packages go into that tree of another architecture.
set -eu
inputs=$1 root=${2-} arch=${3-}
prefix=/opt/stack

[ ! -s "$inputs/ca.crt" ] || export SSL_CERT_FILE="$inputs/ca.crt" PIP_CERT="$inputs/ca.crt"

prepare_apt() {
    export DEBIAN_FRONTEND=noninteractive APT_CONFIG="$inputs/apt.conf"
    cat - "$inputs/proxy.conf" >"$APT_CONFIG" <<CONF
APT::Install-Recommends "false";
APT::Update::Error-Mode "any";
APT::Sandbox::User "root";
Acquire::Languages "none";
Acquire::Retries "3";
Dir::Cache "$inputs/cache";
Dir::State::lists "$inputs/lists";
CONF
    mkdir -p "$inputs/cache/archives/partial" "$inputs/lists/partial"
    [ ! -s "$inputs/ca.crt" ] || echo "Acquire::https::CaInfo \"$inputs/ca.crt\";" >>"$APT_CONFIG"

    # This dpkg takes its own architecture for the tree's, so dependencies are left to apt.
    [ -z "$root" ] || cat >>"$APT_CONFIG" <<CONF
APT::Architecture "$arch";
APT::Architectures { "$arch"; };
Dir::State::status "$root/var/lib/dpkg/status";
DPkg::Options { "--root=$root"; "--force-architecture"; "--force-depends"; };
CONF

    # A mirror that the user chose comes first, then the base image's own, then the host's.
    own=/etc/apt/sources.list.d/debian.sources
    cat "$inputs/chosen.list" "$inputs/host.list" >"$inputs/sources.list"
    if [ -f "$own" ] && [ ! -s "$inputs/chosen.list" ]; then
        # Debian's own images enable only main; NVIDIA's libraries are in non-free.
        sed -i 's/^Components: main$/Components: main contrib non-free/' "$own"
    elif [ -s "$inputs/sources.list" ]; then
        echo "Dir::Etc::sourcelist \"$inputs/sources.list\"; Dir::Etc::sourceparts \"-\";" >>"$APT_CONFIG"
    fi
    apt-get update
}

with_dnf() {
    dnf --assumeyes --setopt=install_weak_deps=False --setopt=cachedir="$inputs/cache" \
        ${SSL_CERT_FILE:+--setopt=sslcacert="$SSL_CERT_FILE"} "$@"
}

install_into_prefix() {
    export PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore PIP_ONLY_BINARY=:all:
    # Debian's pip otherwise puts everything under $prefix/local.
    export DEB_PYTHON_INSTALL_LAYOUT=deb_system
    if [ -s "$inputs/conda.txt" ]; then
        python3 -m pip install --target "$inputs/rattler" py-rattler==0.30.0
        XDG_CACHE_HOME="$inputs/cache" PYTHONPATH="$inputs/rattler" \
            python3 "$inputs/install_conda.py" "$inputs/conda.txt" "$prefix"
    fi
    xargs -r -d '\n' -a "$inputs/pypi.txt" \
        python3 -m pip install --ignore-installed --prefix "$prefix" --
}

needs_pip() { [ -s "$inputs/pypi.txt" ] || [ -s "$inputs/conda.txt" ]; }

if [ -s "$inputs/dnf.txt" ] || { needs_pip && ! command -v apt-get; }; then
    set --
    while read -r package; do set -- "$@" "$package"; done <"$inputs/dnf.txt"
    if needs_pip; then
        with_dnf install "$@" python3-pip
        install_into_prefix
    else
        with_dnf install "$@"
    fi
elif [ -s "$inputs/apt.txt" ] || needs_pip; then
    prepare_apt
    xargs -r -d '\n' -a "$inputs/apt.txt" apt-get install --yes --
    if needs_pip; then
        apt-get install --yes --mark-auto python3-pip
        install_into_prefix
        apt-get autoremove --yes --purge -o APT::AutoRemove::RecommendsImportant=false \
            -o APT::AutoRemove::SuggestsImportant=false
    fi
fi
