/* The system call that each thread is in, and who waits for whom. */
#include "facts/facts.h"
#include "facts/waits/deadlock.h"
#include "facts/waits/once.h"

/* Each follows is_present(). Threads tend to wait in the same call as the one before. */
static const char **call_names(const struct core *core, struct arena *arena)
{
    const char **names = ARENA_ARRAY(arena, const char *, core->thread_count);
    for (size_t i = 0; i < core->thread_count; i++) {
        const struct core_thread *thread = &core->threads[i];
        if (!thread->syscall_known)
            continue;
        if (i > 0 && thread[-1].syscall_known && thread[-1].syscall == thread->syscall)
            names[i] = names[i - 1];
        else
            names[i] = thread->syscall < 0 ? "" : arch_syscall_name(core->arch, thread->syscall);
    }
    return names;
}

static bool may_be_in_futex(const struct core_thread *thread, const char *call)
{
    return thread->has_registers && (!thread->syscall_known || (call && strstr(call, "futex")));
}

/* A watchdog's signal may land on a thread that is itself stuck. Its handler then hides the wait,
 * which is in the registers that the signal interrupted. */
static struct wait wait_under_handler(const struct roster *roster, const struct stack *stack)
{
    struct wait wait = {.kind = WAIT_OTHER};
    for (size_t i = 1; i < stack->frame_count && wait.kind == WAIT_OTHER; i++)
        if (stack->frames[i - 1].signal_frame)
            wait = futex_wait_of(roster, stack->thread->tid, &stack->frames[i].registers);
    return wait;
}

static void fill_roster(struct roster *roster, struct arena *arena)
{
    const struct core *core = roster->process->core;
    for (size_t i = 0; i < core->thread_count; i++)
        map_put(&roster->by_tid, (uint64_t)core->threads[i].tid, &core->threads[i], arena);
}

void provide_waits(const struct subject *subject)
{
    struct crash *crash = subject->crash;
    const struct core *core = subject->process->core;
    if (!core->arch || core->thread_count == 0)
        return;
    struct roster roster = {.process = subject->process};
    fill_roster(&roster, crash->arena);

    const char **calls = call_names(core, crash->arena);
    struct wait *waits = ARENA_ARRAY(crash->arena, struct wait, core->thread_count);
    for (size_t i = 0; i < core->thread_count; i++)
        if (may_be_in_futex(&core->threads[i], calls[i]))
            waits[i] = futex_wait_of(&roster, core->threads[i].tid, &core->threads[i].registers);
    if (waits[0].kind == WAIT_OTHER && !crash_holds(crash, FACT_SIGNAL_FAULT))
        waits[0] = wait_under_handler(&roster, subject->stack);
    once_confirm(&roster, waits, crash->arena);

    for (size_t i = 0; i < crash->thread_count; i++) {
        const struct core_thread *thread = map_get(&roster.by_tid, (uint64_t)crash->threads[i].tid);
        if (thread)
            crash->threads[i].blocked_in = calls[thread - core->threads];
    }
    crash_set_text(crash, FACT_THREAD_BLOCKED_IN, calls[0]);
    deadlock_describe(&roster, waits, crash);
}
