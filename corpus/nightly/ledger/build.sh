# shellcheck shell=sh disable=SC2086,SC2016
$CC $FLAGS -pthread -o ledger ledger.c support.c
$CXX $FLAGS -pthread -o pricing pricing.cpp
