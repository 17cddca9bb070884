/* Recognises, with no names to go by, the runtime's functions that throw. */
#ifndef COREWISE_RUNTIMES_CXX_THROWER_H
#define COREWISE_RUNTIMES_CXX_THROWER_H

#include "runtimes/backtrace.h"

/* Whether one of them ended the process after it found no handler. `caller` is the second frame
 * beyond the one that called the terminate handler. */
enum truth thrower_gave_up(const struct backtrace *bt, size_t caller);

/* Whether the frame's function makes just one call before the frame's own. */
bool thrower_follows_one_call(const struct backtrace *bt, size_t frame);

#endif
