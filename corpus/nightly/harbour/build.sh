# shellcheck shell=sh
# shellcheck disable=SC2086 # FLAGS holds several words.
$CXX $FLAGS -o harbour harbour.cpp
