/* What a thread that sleeps on a futex is waiting for, by the layouts of glibc and musl. */
#ifndef COREWISE_RUNTIMES_LIBC_FUTEX_H
#define COREWISE_RUNTIMES_LIBC_FUTEX_H

#include "base/map.h"
#include "process/process.h"

/* The process's threads by ID. The values are `struct core_thread *`. */
struct roster {
    struct process *process;
    struct map by_tid;
};

enum wait_kind {
    WAIT_OTHER, /* a condition, a semaphore, or no futex at all */
    WAIT_MUTEX,
    WAIT_RWLOCK,
    WAIT_STREAM, /* the lock in a FILE */
    WAIT_LIBC_LOCK,
    WAIT_ONCE,  /* pthread_once, if once_confirm() agrees */
    WAIT_GUARD, /* of a local static in C++ */
    WAIT_JOIN,
};

struct wait {
    enum wait_kind kind;
    uint64_t lock;
    int64_t owner; /* or the thread being joined; 0 when the lock records none */
    bool timed;    /* it will give up by itself */
    bool shared;   /* other processes may hold the lock */
};

/* Takes `registers` to be those of a call to futex, and checks that against memory. */
struct wait futex_wait_of(const struct roster *roster, int64_t tid,
                          const struct registers *registers);

#endif
