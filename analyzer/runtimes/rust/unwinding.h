/* The Rust panics that were unwinding the aborting thread's stack. */
#ifndef COREWISE_RUNTIMES_RUST_UNWINDING_H
#define COREWISE_RUNTIMES_RUST_UNWINDING_H

#include "runtimes/backtrace.h"

/* The message of the first panic, where at least `count` must be in flight, which is 1 or 2. NULL
 * unless so many are found, and it is plain which came first. */
const char *rust_first_in_flight(const struct backtrace *bt, size_t count);

/* The message of a panic in flight, where there may well be none. */
const char *rust_any_in_flight(const struct backtrace *bt);

#endif
