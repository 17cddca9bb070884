#include "unwind/unwind.h"

#include "unwind/disagreement.h"
#include "unwind/libunwind_engine.h"
#include "unwind/walk.h"

void unwind_thread(struct process *process, const struct dump_thread *thread, bool crashed,
                   enum unwinder unwinder, struct arena *arena, struct stack *stack)
{
    if (!process->arch || !thread->has_registers) {
        *stack = (struct stack){.thread = thread, .stop = STOP_NO_REGISTERS};
        if (crashed)
            stack->signal.info = process->dump->signal;
        return;
    }
    if (unwinder == UNWINDER_LIBUNWIND && libunwind_walk(process, thread, crashed, arena, stack))
        return;
    walk_thread(process, thread, crashed, NULL, arena, stack);
    struct stack other;
    if (unwinder == UNWINDER_BOTH && libunwind_walk(process, thread, crashed, arena, &other))
        disagreement_warn(process, stack, &other);
}
