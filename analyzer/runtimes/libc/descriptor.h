/* Which thread a C library's thread descriptor belongs to. Its place beside the thread pointer
 * differs between CPUs, and some cores have no thread pointer, so it is known by its shape. */
#ifndef COREWISE_RUNTIMES_LIBC_DESCRIPTOR_H
#define COREWISE_RUNTIMES_LIBC_DESCRIPTOR_H

#include "runtimes/libc/futex.h"

/* The innermost of a thread's cleanup handlers in glibc, or 0. */
uint64_t descriptor_glibc_cleanups(const struct roster *roster, const struct dump_thread *thread);

/* Each of the rest gives the ID of a live thread, or 0. */

/* `descriptor` is a pthread_t. */
uint32_t descriptor_glibc_at(const struct roster *roster, uint64_t descriptor);
/* `word` is what pthread_join sleeps on. */
uint32_t descriptor_glibc_joined(const struct roster *roster, uint64_t word);
uint32_t descriptor_musl_joined(const struct roster *roster, uint64_t word);

#endif
