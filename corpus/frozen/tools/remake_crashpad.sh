#!/bin/bash
# Remakes crashpad.tar.xz with the handler in Debian's chromium-common, which traces the program.
set -eu
frozen=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p /tmp/frozen
cd /tmp/frozen
cp "$frozen/program/reporter.c" .
mkdir -p lib
gcc -g -DLIBRARY -shared -fPIC -Wl,-soname,libscale.so -o lib/libscale.so reporter.c
gcc -g -o reporter reporter.c -Llib -lscale -Wl,-rpath,/tmp/frozen/lib
ulimit -c unlimited -s 256
for mode in null check overflow; do
    env -i TOKEN=hunter2 ./reporter /usr/lib/chromium/chrome_crashpad_handler "$mode" 2>/dev/null || true
    mv reports/pending/*.dmp "$mode.dmp"
    mv core* "$mode.core"
    rm -r reports
done
mv lib/libscale.so .
tar --owner=0 --group=0 -cJf "$frozen/crashpad.tar.xz" reporter libscale.so ./*.dmp ./*.core
