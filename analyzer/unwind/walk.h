/* The frame loop, the same for every CPU and for either engine. */
#ifndef COREWISE_UNWIND_WALK_H
#define COREWISE_UNWIND_WALK_H

#include "unwind/step.h"

struct engine {
    void (*start)(void *data); /* a stack may be walked twice */
    enum stop (*step)(void *data, struct step *step);
    void *data;
};

/* `engine` is NULL for the native one. */
void walk_thread(struct process *process, const struct dump_thread *thread, bool crashed,
                 const struct engine *engine, struct arena *arena, struct stack *stack);

#endif
