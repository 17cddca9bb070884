/* What a method returns, if it only hands out a member or a constant, as most what() methods do. */
#ifndef COREWISE_RUNTIMES_CXX_GETTER_H
#define COREWISE_RUNTIMES_CXX_GETTER_H

#include "runtimes/backtrace.h"

/* 0 if the method does more than that, or its code is not at hand. */
uint64_t getter_result(const struct backtrace *bt, uint64_t method, uint64_t object);

#endif
