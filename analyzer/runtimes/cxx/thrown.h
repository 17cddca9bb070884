/* A thrown C++ object: its type, from the run-time type information, and its message. */
#ifndef COREWISE_RUNTIMES_CXX_THROWN_H
#define COREWISE_RUNTIMES_CXX_THROWN_H

#include "runtimes/cxx/exception.h"

/* Sets the facts about the type, its bases, what() and nested exceptions. `printer` is the frame of
 * the runtime's own terminate handler, which has called what(), or NO_FRAME. */
void thrown_describe(const struct backtrace *bt, const struct exception *exception, size_t printer);

#endif
