# shellcheck shell=sh disable=SC2086,SC2016
$CC $FLAGS -pthread -o drill drill.c -lm
