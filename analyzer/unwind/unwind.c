#include "unwind/unwind.h"

#include "unwind/disagreement.h"
#include "unwind/libunwind_engine.h"
#include "unwind/walk.h"

void unwind_thread(struct process *process, const struct core_thread *thread,
                   enum unwinder unwinder, struct arena *arena, struct stack *stack)
{
    if (!process->arch || !thread->has_registers) {
        *stack = (struct stack){.thread = thread, .stop = STOP_NO_REGISTERS};
        if (thread == &process->core->threads[0])
            stack->signal.info = process->core->signal;
        return;
    }
    if (unwinder == UNWINDER_LIBUNWIND && libunwind_walk(process, thread, arena, stack))
        return;
    walk_thread(process, thread, NULL, arena, stack);
    struct stack other;
    if (unwinder == UNWINDER_BOTH && libunwind_walk(process, thread, arena, &other))
        disagreement_warn(process, stack, &other);
}
