/* Which thread is running the routine that others wait for in glibc's pthread_once. */
#ifndef COREWISE_RUNTIMES_LIBC_ONCE_H
#define COREWISE_RUNTIMES_LIBC_ONCE_H

#include "runtimes/libc/futex.h"

/* `waits` has an entry for each of the core's threads. Any futex may hold the value that a once
 * flag has, so each WAIT_ONCE either gets its owner or becomes WAIT_OTHER. */
void once_confirm(const struct roster *roster, struct wait *waits, struct arena *arena);

#endif
