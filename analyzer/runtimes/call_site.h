/* The constants that a frame passed to its callee, read from the code before the call. */
#ifndef COREWISE_RUNTIMES_CALL_SITE_H
#define COREWISE_RUNTIMES_CALL_SITE_H

#include "runtimes/backtrace.h"

/* Gives the first `count` arguments, with 0 for each that is not set on the one path that leads to
 * the call. False if the code could not be read. */
bool call_site_constants(const struct backtrace *bt, size_t frame, size_t count,
                         uint64_t *arguments);

#endif
