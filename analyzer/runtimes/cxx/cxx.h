/* The hooks for C++, with libstdc++ or libc++. */
#ifndef COREWISE_RUNTIMES_CXX_CXX_H
#define COREWISE_RUNTIMES_CXX_CXX_H

#include "runtimes/runtime.h"

const char *cxx_library_message(const struct backtrace *bt);
void cxx_terminate(const struct backtrace *bt);
void cxx_terminate_cut_short(const struct backtrace *bt);
/* Whether the module is libstdc++, and not libc++. */
bool cxx_is_gnu(const struct module *module);

#endif
