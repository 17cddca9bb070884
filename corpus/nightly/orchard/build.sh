# shellcheck shell=sh
# shellcheck disable=SC2086 # FLAGS holds several words.
$CC $FLAGS -c orchard.c kit.c
$CXX $FLAGS -pthread -o orchard market.cpp orchard.o kit.o
