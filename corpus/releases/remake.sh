#!/bin/bash
# Remakes the cores here: a deadlock through pthread_join, which since glibc 2.43 sleeps on a small
# state instead of the thread's ID. Run it in an empty folder, on a system with that glibc,
# aarch64-linux-gnu-gcc and qemu-user, with the right to make a pid namespace.
set -e
here=$(dirname "$0")
source=$here/../crashes/deadlock/app.c
gcc -O2 -o app "$source"
aarch64-linux-gnu-gcc -O2 -static -o app-aarch64 "$source"
ulimit -c unlimited -s 256

# As in a container, the main thread's ID is 2, which is also the state of a joinable thread.
env -i "$(command -v unshare)" --pid --fork /bin/sh -c './app join abort; true'
xz -9e <core >"$here/join-glibc-2.43-x86_64.core.xz"
env -i "$(command -v qemu-aarch64)" -s 262144 ./app-aarch64 join abort || true
xz -9e --stdout qemu_*.core >"$here/join-glibc-2.43-aarch64.core.xz"
