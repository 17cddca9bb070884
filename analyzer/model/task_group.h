/* A crash's tasks, grouped by their stacks and states. */
#ifndef COREWISE_MODEL_TASK_GROUP_H
#define COREWISE_MODEL_TASK_GROUP_H

#include "model/crash.h"

enum { TASK_GROUPS_TOLD = 4, TASK_GROUP_IDS = 12 };

struct task_group {
    const struct task *first;
    size_t count;
    int64_t ids[TASK_GROUP_IDS]; /* the first few */
    const char *waits_for;       /* where it is the same for them all */
};

struct task_groups {
    struct task_group *items;
    size_t count;
};

/* The stuck ones come first, then others in the program's own code; each by age. */
struct task_groups task_groups_of(const struct crash *crash, struct arena *arena);

/* Whether the program's own code waits there for some other part of the program. */
bool task_group_is_stuck(const struct task_group *group);

/* Such as "3 goroutines in main.worker (pool.go:20): chan receive, on channel 0xc000100000". */
const char *task_group_phrase(const struct task_group *group, struct arena *arena);
/* Such as "main.worker (pool.go:20)". */
const char *task_place(const struct frame *frame, struct arena *arena);

#endif
