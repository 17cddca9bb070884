/* Snapshots of one process, thread by thread. */
#ifndef COREWISE_MODEL_COMPARISON_H
#define COREWISE_MODEL_COMPARISON_H

#include "model/crash.h"

struct compared_thread {
    struct thread shared; /* the outer frames that every snapshot has */
    size_t seen;          /* in how many snapshots */
    bool is_stuck;
    uint64_t state; /* a hash of what changes as a thread runs */
};

struct snapshots {
    int64_t pid;
    const char *program;
    size_t snapshots;
    struct compared_thread *threads;
    size_t thread_count;
};

#endif
