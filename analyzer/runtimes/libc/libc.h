/* The hooks for the C library, which is glibc or musl. */
#ifndef COREWISE_RUNTIMES_LIBC_LIBC_H
#define COREWISE_RUNTIMES_LIBC_LIBC_H

#include "runtimes/runtime.h"

extern const struct allocator glibc_allocator;

char *glibc_message(const struct backtrace *bt);
bool libc_wait(struct roster *roster, const struct futex_call *call, struct wait *wait);

#endif
