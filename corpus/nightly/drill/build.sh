$CC $FLAGS -pthread -o drill drill.c -lm
