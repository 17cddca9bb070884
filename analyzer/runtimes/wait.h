/* What a thread that sleeps on a futex is waiting for. */
#ifndef COREWISE_RUNTIMES_WAIT_H
#define COREWISE_RUNTIMES_WAIT_H

#include "frames/subject.h"

/* linux/futex.h */
enum { FUTEX_WAIT = 0, FUTEX_LOCK_PI = 6, FUTEX_WAIT_BITSET = 9 };

/* What a thread's registers say, if they are those of a call to futex. Memory must bear it out. */
struct futex_call {
    int64_t tid;
    const struct registers *registers;
    uint64_t address;
    uint32_t operation, expected;
    bool timed, shared;
};

/* The process's threads. */
struct roster {
    struct process *process;
    const struct dump_thread *const *threads; /* in the crash's order */
    struct map by_tid;                        /* to the crash's `struct thread` */
    struct map *once_runners;                 /* the same, by once flag; made on first use */
};

enum wait_kind {
    WAIT_OTHER, /* a condition, a semaphore, or no futex at all */
    WAIT_MUTEX,
    WAIT_RWLOCK,
    WAIT_STREAM, /* the lock in a FILE */
    WAIT_LIBC_LOCK,
    WAIT_ONCE,  /* pthread_once */
    WAIT_GUARD, /* of a local static in C++ */
    WAIT_JOIN,
};

struct wait {
    enum wait_kind kind;
    uint64_t lock;
    int64_t owner;    /* or the thread being joined; 0 when the lock records none */
    bool timed;       /* it will give up by itself */
    bool shared;      /* other processes may hold the lock */
    const char *name; /* of a lock that is no variable of the program's; or NULL */
};

#endif
