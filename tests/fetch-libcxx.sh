#!/bin/sh
# Unpacks LLVM's libc++ into DIR for the tests, as DIR/include and DIR/lib.
# Installing libc++-dev instead would remove libunwind-dev, which corewise is built on.
set -eu

[ $# -eq 1 ] || { echo "usage: $0 DIR" >&2; exit 2; }
[ ! -d "$1/lib" ] || exit 0
if [ -d "$1" ] && ! rmdir "$1"; then
    echo "$0: $1 holds something else" >&2
    exit 1
fi

version=$(clang++ -dumpversion | cut -d. -f1)
mkdir -p "$(dirname "$1")"
work=$(mktemp -d "$1.XXXXXX")
trap 'rm -rf "$work"' EXIT

(
    cd "$work"
    apt-get download -qq "libc++-$version-dev" "libc++1-$version" "libc++abi-$version-dev" \
        "libc++abi1-$version" "libunwind-$version-dev" "libunwind-$version"
    for package in ./*.deb; do
        dpkg -x "$package" root
    done
    mkdir libcxx
    cp -RL "root/usr/lib/llvm-$version/include/c++/v1" libcxx/include
    cp -RL "root/usr/lib/llvm-$version/lib" libcxx/lib
)
# The rename comes last, so that DIR is either whole or missing.
mv "$work/libcxx" "$1"
