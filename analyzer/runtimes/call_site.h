/* The constants that a frame passed to its callee, read from the code before the call. */
#ifndef COREWISE_RUNTIMES_CALL_SITE_H
#define COREWISE_RUNTIMES_CALL_SITE_H

#include "runtimes/backtrace.h"

/* Gives the first `count` arguments, with 0 for each that cannot be proved. False if the frame is
 * not surely in a call. */
bool call_site_constants(const struct backtrace *bt, size_t frame, size_t count,
                         uint64_t *arguments);

#endif
