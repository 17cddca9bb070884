#!/bin/bash
# large.sh DOWNLOADS NAME OUTDIR
# Leaves OUTDIR/core and OUTDIR/exe of a large real program.
#   osd            Debian's ceph-osd, with 630 MB of DWARF in zlib sections
#   osd-plain, osd-zstd, osd-noaranges
#                  the same unpacked, packed with zstd, or without .debug_aranges as clang leaves it
#   osd-1 ...      the same under another build ID
#   compiler       the Go compiler, stopped while it waits for its source
# The first osd downloads 550 MB with apt into DOWNLOADS, and installs nothing.
set -euo pipefail
[ $# -eq 3 ] || { echo "usage: large.sh DOWNLOADS NAME OUTDIR" >&2; exit 2; }
downloads=$1 name=$2
cd "$3"

build_id() { readelf -n "$1" | awk '/Build ID/ { print $3 }'; }

download() (
    mkdir -p "$downloads/debs"
    cd "$downloads/debs"
    mapfile -t libraries < <(apt-get install -s --no-install-recommends ceph-osd |
        awk '$1 == "Inst" && $2 ~ /^lib/ { print $2 }')
    apt-get download -qq ceph-osd ceph-osd-dbg ceph-base "${libraries[@]}"
    for deb in *.deb; do dpkg -x "$deb" ../tree; done
    cd ..
    id=$(build_id tree/usr/bin/ceph-osd)
    mv "tree/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug" osd.debug
    rm -rf debs tree/usr/lib/debug
)

# The fault comes from below the store's commit thread, so that the stack crosses many units.
crash_osd() {
    cc -g -O1 -shared -fPIC -o fault.so -x c - <<'C'
#define _GNU_SOURCE
#include <pthread.h>
#include <string.h>
int *volatile device;
int fdatasync(int fd) {
    char name[16];
    pthread_getname_np(pthread_self(), name, sizeof name);
    return strcmp(name, "bstore_kv_sync") == 0 ? *device : 0;
}
C
    mkdir data
    ulimit -s 1024
    env -i LD_LIBRARY_PATH="$(find "$downloads/tree" -name '*.so*' -printf '%h\n' | sort -u | paste -sd:)" \
        LD_PRELOAD="$PWD/fault.so" ./exe -d -c /dev/null --no-mon-config -i 0 --mkfs \
        --fsid 00000000-0000-4000-8000-000000000001 --osd-data data --osd-objectstore bluestore \
        --bluestore-block-size 1073741824 --keyring /dev/null --admin-socket '' --log-file '' \
        --crash-dir '' --run-dir . --plugin-dir . >stderr.txt 2>&1 || true
    rm -rf data
}

renumber() {
    local at
    at=$(readelf -SW "$1" 2>/dev/null | sed -n 's/.*\.note\.gnu\.build-id *NOTE *[0-9a-f]* \([0-9a-f]*\).*/\1/p')
    printf '%4s' "${name#osd-}" | dd of="$1" bs=1 seek=$((0x$at + 16)) conv=notrunc status=none
}

ulimit -c unlimited
if [ "$name" = compiler ]; then
    CGO_ENABLED=0 go build -o exe cmd/compile
    mkfifo waits.go
    GOTRACEBACK=crash timeout -s ABRT 1 ./exe waits.go 2>stderr.txt || true
else
    [ -s "$downloads/osd.debug" ] || download
    cp "$downloads/tree/usr/bin/ceph-osd" exe
    case $name in
    osd) cp "$downloads/osd.debug" exe.debug ;;
    osd-plain) objcopy --decompress-debug-sections "$downloads/osd.debug" exe.debug ;;
    osd-zstd) objcopy --compress-debug-sections=zstd "$downloads/osd.debug" exe.debug ;;
    osd-noaranges) objcopy -R .debug_aranges "$downloads/osd.debug" exe.debug ;;
    osd-[0-9]) cp "$downloads/osd.debug" exe.debug; renumber exe; renumber exe.debug ;;
    *) echo "no workload is called $name" >&2; exit 2 ;;
    esac
    objcopy -R .gnu_debuglink --add-gnu-debuglink=exe.debug exe
    crash_osd
fi 2>/dev/null
for file in core.[0-9]*; do [ ! -f "$file" ] || mv "$file" core; done
[ -s core ] || { echo "no core was written; see $PWD/stderr.txt" >&2; exit 1; }
