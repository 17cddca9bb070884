#!/bin/bash
# make.sh SET OUTDIR [--stripped]
# Builds a labelled set four ways and crashes every run in SET/runs once in each build. Leaves
# OUTDIR/BUILD/ with the binaries, and OUTDIR/cores/LABEL.BUILD.NUMBER.core.
# BUILDS="gcc-O0 clang-O3" chooses other builds. Exit 77: this kernel leaves no cores in a folder.
set -eu
[ $# -ge 2 ] || { echo "usage: make.sh SET OUTDIR [--stripped]" >&2; exit 2; }
set_folder=$(cd "$(dirname "$0")/$1" && pwd)
stripped=${3:-}
mkdir -p "$2/cores"
out=$(cd "$2" && pwd)

case $(cat /proc/sys/kernel/core_pattern) in
*/* | '|'*) exit 77 ;;
core*) ulimit -S -c unlimited || exit 77 ;;
*) exit 77 ;;
esac

# Moves lines both within functions and between them, as a day of edits would.
shift_lines() {
    awk '{ print } /[;{]$/ && NR % 3 == 0 { print ""; print "" }' "$1" >"$1.shifted"
    mv "$1.shifted" "$1"
}

compile() {
    cp "$set_folder"/* .
    case $1 in
    clang-*) export CC=clang CXX=clang++ ;;
    *) export CC=gcc CXX=g++ ;;
    esac
    export FLAGS="-g -w -${1#*-} ${EXTRA_FLAGS:-}"
    if [[ $1 == shifted-* ]]; then
        for source in *.c *.cpp *.h; do
            [ ! -f "$source" ] || shift_lines "$source"
        done
    fi
    sh -e ./build.sh
    [ -z "$stripped" ] || find . -type f -perm -u+x ! -name '*.sh' -exec strip {} +
}

crash_all() {
    local number=0 label command
    ulimit -S -s 256
    while read -r label command; do
        case $label in '' | '#'*) continue ;; esac
        number=$((number + 1))
        eval "$command" </dev/null >/dev/null 2>&1 || true
        mv core* "$out/cores/$label.$1.$number.core" 2>&3 ||
            { echo "$1: no core from $command" >&3; exit 1; }
    done <runs
}

for build in ${BUILDS:-gcc-O0 gcc-O2 clang-O2 shifted-O2}; do
    mkdir -p "$out/$build"
    (
        cd "$out/$build"
        compile "$build"
        crash_all "$build" 3>&2 2>/dev/null
    )
done
