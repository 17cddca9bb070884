#include "unwind/unwind.h"

#include "unwind/walk.h"

void unwind_thread(struct process *process, const struct core_thread *thread,
                   enum unwinder unwinder, struct arena *arena, struct stack *stack)
{
    (void)unwinder;
    if (!process->arch || !thread->has_registers) {
        *stack = (struct stack){.thread = thread, .stop = STOP_NO_REGISTERS};
        if (thread == &process->core->threads[0])
            stack->signal.info = process->core->signal;
        return;
    }
    walk_thread(process, thread, NULL, arena, stack);
}
