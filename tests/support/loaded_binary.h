/* For fuzzing: analyses a made-up crash in a process that has one untrusted binary loaded. */
#ifndef COREWISE_TESTS_LOADED_BINARY_H
#define COREWISE_TESTS_LOADED_BINARY_H

#include "base/bytes.h"

/* A library is loaded at the first address. The whole input also lies at the second, as anonymous
 * executable memory. */
enum { LOADED_BIAS = 0x400000, LOADED_COPY = 0x10000000 };

enum loaded_mode {
    LOADED_WITH_FILE, /* threads run in the binary, whose file is at hand */
    LOADED_FROM_CORE, /* the same, but its file is missing */
    LOADED_IN_COPY,   /* threads run in the anonymous copy, as JIT code does */
};

void loaded_binary_analyse(struct bytes binary, enum loaded_mode mode);

#endif
