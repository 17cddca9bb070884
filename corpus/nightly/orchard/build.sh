$CC $FLAGS -c orchard.c kit.c
$CXX $FLAGS -pthread -o orchard market.cpp orchard.o kit.o
