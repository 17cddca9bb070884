/* libunwind as a second engine. It is loaded on demand, and knows only the host's CPU. */
#ifndef COREWISE_UNWIND_LIBUNWIND_ENGINE_H
#define COREWISE_UNWIND_LIBUNWIND_ENGINE_H

#include "unwind/unwind.h"

/* False, with a warning in the crash, where it cannot be used. */
bool libunwind_walk(struct process *process, const struct dump_thread *thread, bool crashed,
                    struct arena *arena, struct stack *stack);

#endif
