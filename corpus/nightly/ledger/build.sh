$CC $FLAGS -pthread -o ledger ledger.c support.c
$CXX $FLAGS -pthread -o pricing pricing.cpp
