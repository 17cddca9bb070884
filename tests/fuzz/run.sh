#!/bin/sh
# Builds one fuzz target with libFuzzer and both sanitizers in build-fuzz/, and runs it from its
# kept inputs. An input that finds a fault is left in build-fuzz/.
# usage: run.sh TARGET SECONDS
set -eu
[ $# -eq 2 ] || { echo "usage: $0 TARGET SECONDS" >&2; exit 2; }
root=$(cd "$(dirname "$0")/../.." && pwd)
mkdir -p "$root/build-fuzz/found/$1"
cd "$root/build-fuzz"

[ -f "$root/configure" ] || autoreconf -i "$root"
[ -f Makefile ] || ../configure -q CC=clang \
    CFLAGS='-O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all'
make -s -j"$(nproc)" LDFLAGS=-fsanitize=fuzzer "tests/fuzz/$1"

# The target `altered` changes real cores. Put folders of your own beside these to widen it.
export COREWISE_FUZZ_CORES="$PWD/cores"
for archive in "$root"/corpus/frozen/*.tar.xz; do
    folder=cores/$(basename "$archive" .tar.xz)
    mkdir -p "$folder"
    tar -xf "$archive" -C "$folder"
done
exec "tests/fuzz/$1" -max_total_time="$2" -print_final_stats=1 "found/$1" "$root/tests/fuzz/inputs/$1"
