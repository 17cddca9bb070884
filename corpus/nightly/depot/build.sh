# shellcheck shell=sh disable=SC2086,SC2016
$CC $FLAGS -shared -fPIC -Wl,-soname,libcrate.so.2 -o libcrate.so.2 crate.c
$CXX $FLAGS -std=c++17 -pthread -o depot depot.cpp routes.cpp libcrate.so.2 -Wl,-rpath,'$ORIGIN'
