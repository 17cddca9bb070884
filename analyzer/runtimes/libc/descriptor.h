/* Which thread a C library's thread descriptor belongs to. Its place beside the thread pointer
 * differs between CPUs, and some cores have no thread pointer, so it is known by its shape. */
#ifndef COREWISE_RUNTIMES_LIBC_DESCRIPTOR_H
#define COREWISE_RUNTIMES_LIBC_DESCRIPTOR_H

#include "runtimes/wait.h"

/* The thread that is running the routine of this flag in glibc's pthread_once, or NULL. */
const struct thread *descriptor_once_runner(struct roster *roster, uint64_t flag);

/* Each of the rest gives the ID of a live thread, or 0. */

/* `descriptor` is a pthread_t. */
uint32_t descriptor_glibc_at(const struct roster *roster, uint64_t descriptor);
/* `word` is what pthread_join sleeps on. */
uint32_t descriptor_glibc_joined(const struct roster *roster, uint64_t word);
uint32_t descriptor_musl_joined(const struct roster *roster, uint64_t word);

#endif
