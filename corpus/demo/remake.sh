#!/bin/sh
# Remakes pay and core.zst on an x86-64 machine whose kernel writes plain core files. The program
# runs in a neutral folder with no environment, so that the core holds nothing of this machine.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
work=/tmp/shop
mkdir "$work"
trap 'rm -rf "$work"' EXIT
cd "$work"

cp "$here/pay.c" .
# clang records the source's checksum, by which corewise knows that it may quote a line.
clang -g -O0 -static -nostdlib -Wl,--build-id -ffile-prefix-map="$work"=. -o pay pay.c
bash -c 'ulimit -c unlimited; env -i ./pay; true' 2>/dev/null
zstd -q -19 -f core* -o "$here/core.zst"
chmod 644 "$here/core.zst"
cp pay "$here"
