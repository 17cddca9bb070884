/* The system call that each thread is in, and who waits for whom. */
#include "facts/deadlock.h"
#include "facts/facts.h"
#include "runtimes/libc/once.h"

/* Each follows is_present(). Threads tend to wait in the same call as the one before. */
static const char **call_names(const struct dump *dump, struct arena *arena)
{
    const char **names = ARENA_ARRAY(arena, const char *, dump->thread_count);
    for (size_t i = 0; i < dump->thread_count; i++) {
        const struct dump_thread *thread = &dump->threads[i];
        if (!thread->syscall_known)
            continue;
        if (i > 0 && thread[-1].syscall_known && thread[-1].syscall == thread->syscall)
            names[i] = names[i - 1];
        else
            names[i] = thread->syscall < 0 ? "" : arch_syscall_name(dump->arch, thread->syscall);
    }
    return names;
}

static bool may_be_in_futex(const struct dump_thread *thread, const char *call)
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
    const struct dump *dump = roster->process->dump;
    for (size_t i = 0; i < dump->thread_count; i++)
        map_put(&roster->by_tid, (uint64_t)dump->threads[i].tid, &dump->threads[i], arena);
}

void provide_waits(const struct subject *subject)
{
    struct crash *crash = subject->crash;
    const struct dump *dump = subject->process->dump;
    if (!dump->arch || dump->thread_count == 0)
        return;
    struct roster roster = {.process = subject->process};
    fill_roster(&roster, crash->arena);

    const char **calls = call_names(dump, crash->arena);
    struct wait *waits = ARENA_ARRAY(crash->arena, struct wait, dump->thread_count);
    for (size_t i = 0; i < dump->thread_count; i++)
        if (may_be_in_futex(&dump->threads[i], calls[i]))
            waits[i] = futex_wait_of(&roster, dump->threads[i].tid, &dump->threads[i].registers);
    if (waits[0].kind == WAIT_OTHER && !crash_holds(crash, FACT_SIGNAL_FAULT))
        waits[0] = wait_under_handler(&roster, subject->stack);
    once_confirm(&roster, waits, crash->arena);

    for (size_t i = 0; i < crash->thread_count; i++) {
        const struct dump_thread *thread = map_get(&roster.by_tid, (uint64_t)crash->threads[i].tid);
        if (thread)
            crash->threads[i].blocked_in = calls[thread - dump->threads];
    }
    crash_set_text(crash, FACT_THREAD_BLOCKED_IN, calls[0]);
    deadlock_describe(&roster, waits, crash);
}
