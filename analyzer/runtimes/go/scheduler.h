/* Finds the runtime's list of goroutines and learns their layout, with or without symbols. */
#ifndef COREWISE_RUNTIMES_GO_SCHEDULER_H
#define COREWISE_RUNTIMES_GO_SCHEDULER_H

#include "process/memory.h"

/* In words. These are shared with the runtime's assembly, and have not moved since Go 1.10. */
enum { G_STACK_LOW, G_STACK_HIGH, G_M = 6, G_SCHED_SP, G_SCHED_PC, G_SCHED_G };

enum { G_WORDS = 64 }; /* that hold all that we read */

struct go_scheduler {
    struct module *module;
    uint64_t list, count;  /* allgs */
    uint64_t wait_reasons; /* the array of their names; 0 when unknown */

    /* Words of a g. */
    size_t link_register, status;
    size_t start_pc; /* 0 when unknown */
};

/* False, with a warning, for a release or a core in which they are not as we know them. */
bool go_scheduler_find(struct module *module, struct go_scheduler *scheduler);

#endif
