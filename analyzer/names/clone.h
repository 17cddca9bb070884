/* The suffixes that compilers put on the copies and parts of a function: f.isra.0, f.cold. */
#ifndef COREWISE_NAMES_CLONE_H
#define COREWISE_NAMES_CLONE_H

#include <stdbool.h>

/* Where the suffix begins, or the end of the symbol if it has none. */
const char *clone_suffix(const char *symbol);
/* Whether `at` begins a suffix that numbers a body inside a function, which reports do show: an
 * OpenMP region's ._omp_fn.0, a Go closure's .func1. */
bool clone_is_inner_body(const char *at);

/* The paths that GCC moved out of line. They are entered by a jump, with the frame built. */
bool symbol_is_cold(const char *symbol);
/* Those, or a part that was split off to be called. Either does less than its function. */
bool symbol_is_split_off(const char *symbol);

#endif
