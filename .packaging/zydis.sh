#!/bin/sh
# Builds Zydis 4 as a static library, in DIR/lib and DIR/include. Its source comes from $ZYDIS_SOURCE
# (a checkout with its submodule), or else from apt if that has release 4, or else from its makers.
set -eu
[ $# -eq 1 ] || { echo "usage: $0 DIR" >&2; exit 2; }
mkdir -p "$1/include" "$1/lib"
prefix=$(cd "$1" && pwd)
source=${ZYDIS_SOURCE:+$(cd "$ZYDIS_SOURCE" && pwd)}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

private_apt() {
    apt-get -qq -o Dir::Etc::SourceParts="$work/parts" -o Dir::Etc::SourceList=/dev/null \
        -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work" -o APT::Sandbox::User="$(id -un)" "$@"
}

# With the system's own sources, in a state of our own, so that it needs no root.
from_apt() {
    apt-cache policy libzydis-dev 2>/dev/null | grep -q 'Candidate: 4\.' || return 1
    mkdir -p parts lists/partial source/dependencies/zycore
    for list in /etc/apt/sources.list /etc/apt/sources.list.d/*; do
        [ ! -f "$list" ] || sed 's/^Types:.*/Types: deb-src/; s/^deb /deb-src /' "$list" >"parts/${list##*/}"
    done
    private_apt update 2>/dev/null || true
    private_apt source --download-only zydis && apt-get -qq download libzycore-dev &&
        tar -xf zydis_*.orig.tar.* --strip-components=1 -C source && dpkg -x libzycore-dev_*.deb zycore &&
        mv zycore/usr/include source/dependencies/zycore/include
}

if [ -z "$source" ]; then
    source=$work/source
    from_apt || {
        rm -rf source
        git clone -q --depth 1 --recursive --branch v4.1.0 https://github.com/zyantific/zydis source
    } || { echo "$0: cannot get Zydis 4; put its source in a folder, and set ZYDIS_SOURCE" >&2; exit 1; }
fi

cp -R "$source/include/Zydis" "$source/dependencies/zycore/include/Zycore" "$prefix/include"
${CC:-cc} -O2 -fPIC -DNDEBUG -DZYDIS_STATIC_BUILD -DZYCORE_STATIC_BUILD -I"$prefix/include" -I"$source/src" \
    -c "$source"/src/*.c
ar crs libZydis.a ./*.o
mv libZydis.a "$prefix/lib"
