#include "unwind/unwind.h"

#include "runtimes/go/signal.h"
#include "unwind/delivery.h"
#include "unwind/disagreement.h"
#include "unwind/first_signal.h"
#include "unwind/libunwind_engine.h"
#include "unwind/walk.h"

void unwind_swap_with_first(const struct dump *dump, size_t index)
{
    struct dump_thread first = dump->threads[0];
    dump->threads[0] = dump->threads[index];
    dump->threads[index] = first;
}

static bool first_thread_faulted(struct process *process)
{
    SCOPED(arena_close) struct arena *arena = arena_open();
    const struct dump_thread *thread = &process->dump->threads[0];
    struct stack stack;
    if (!thread->has_registers)
        return false;
    walk_thread(process, thread, NULL, arena, &stack);
    return stack.signal.handled || first_signal_after_return(process, false, &stack.signal);
}

bool unwind_find_handler(struct process *process, size_t index, struct signal_info *info,
                         uint64_t *interrupted_sp)
{
    SCOPED(arena_close) struct arena *arena = arena_open();
    struct stack stack;
    unwind_swap_with_first(process->dump, index);
    walk_thread(process, &process->dump->threads[0], NULL, arena, &stack);
    unwind_swap_with_first(process->dump, index);
    *info = stack.signal.info;
    return stack.signal.handled && stack.fault_frame < stack.frame_count &&
           registers_get(&stack.frames[stack.fault_frame].registers, process->arch->sp_register,
                         interrupted_sp);
}

/* A handler that repeats its signal with kill() has it blocked, so any other thread takes it. */
static void put_faulting_thread_first(struct process *process)
{
    const struct dump *dump = process->dump;
    if (dump->thread_count < 2 || delivery_ended_itself(dump) != TRUTH_TRUE ||
        dump->signal.code != LINUX_SI_USER || first_thread_faulted(process))
        return;
    for (size_t i = 1; i < dump->thread_count; i++) {
        unwind_swap_with_first(dump, i);
        if (first_thread_faulted(process))
            return;
        unwind_swap_with_first(dump, i);
    }
}

static void walk_by(enum unwinder unwinder, struct process *process,
                    const struct dump_thread *thread, struct arena *arena, struct stack *stack)
{
    if (unwinder == UNWINDER_LIBUNWIND && libunwind_walk(process, thread, arena, stack))
        return;
    walk_thread(process, thread, NULL, arena, stack);
    struct stack other;
    if (unwinder == UNWINDER_BOTH && libunwind_walk(process, thread, arena, &other))
        disagreement_warn(process, stack, &other);
}

void unwind_thread(struct process *process, const struct dump_thread *thread,
                   enum unwinder unwinder, struct arena *arena, struct stack *stack)
{
    bool is_first = thread == &process->dump->threads[0];
    if (!process->arch || !thread->has_registers) {
        *stack = (struct stack){.thread = thread, .stop = STOP_NO_REGISTERS};
        if (is_first)
            stack->signal.info = process->dump->signal;
        return;
    }
    if (is_first)
        put_faulting_thread_first(process);
    walk_by(unwinder, process, thread, arena, stack);
    if (!is_first)
        return;
    size_t origin = go_signal_origin(process, stack);
    if (origin) {
        unwind_swap_with_first(process->dump, origin);
        walk_by(unwinder, process, thread, arena, stack);
    }
    go_signal_recover(process, stack);
    if (!stack->signal.handled)
        first_signal_after_return(process, true, &stack->signal);
}
