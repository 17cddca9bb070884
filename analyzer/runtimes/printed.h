/* What a call to fprintf that has returned left below its caller's frame. */
#ifndef COREWISE_RUNTIMES_PRINTED_H
#define COREWISE_RUNTIMES_PRINTED_H

#include "runtimes/backtrace.h"

/* The line that holds `marker` and ends in `ending`, line break included, from the buffer that an
 * unbuffered stream has on the stack; at most `depth` bytes down. Its start may be lost, or be
 * preceded by older text. Saved vector registers hold pieces of it too, so the longest is taken. */
char *printed_line(const struct backtrace *bt, const char *marker, const char *ending,
                   uint64_t depth);

/* The words near the innermost frames, where a variadic function saves its arguments in order. */
struct words printed_arguments(const struct backtrace *bt);

/* Whether a saved argument could be __LINE__. */
bool is_line_number(uint64_t argument);

#endif
