/* The system call that each thread is in, and who waits for whom. */
#include "facts/deadlock.h"
#include "facts/facts.h"
#include "runtimes/runtime.h"

/* linux/futex.h */
enum { FUTEX_LOCK_PI2 = 13, FUTEX_PRIVATE = 128, FUTEX_CLOCK_REALTIME = 256 };

/* It follows is_present(). Threads tend to wait in the same call as the one before. */
static const char *call_name(const struct subject *subject, size_t index)
{
    const struct dump_thread *thread = subject->threads[index];
    const struct dump_thread *before = index > 0 ? subject->threads[index - 1] : NULL;
    if (!thread->syscall_known)
        return NULL;
    if (before && before->syscall_known && before->syscall == thread->syscall)
        return subject->crash->threads[index - 1].blocked_in;
    return thread->syscall < 0 ? "" : arch_syscall_name(subject->process->arch, thread->syscall);
}

static bool may_be_in_futex(const struct dump_thread *thread, const char *call)
{
    return thread->has_registers && (!thread->syscall_known || (call && strstr(call, "futex")));
}

static bool read_call(const struct roster *roster, int64_t tid, const struct registers *registers,
                      struct futex_call *call)
{
    const int *slots = roster->process->arch->syscall_argument_registers;
    uint64_t arguments[4];
    for (size_t i = 0; i < COUNT_OF(arguments); i++)
        if (!registers_get(registers, slots[i], &arguments[i]))
            return false;
    *call = (struct futex_call){
        .tid = tid,
        .registers = registers,
        .address = dump_data_address(roster->process->dump, arguments[0]),
        .operation = (uint32_t)arguments[1] & ~(uint32_t)(FUTEX_PRIVATE | FUTEX_CLOCK_REALTIME),
        .expected = (uint32_t)arguments[2],
        .timed = arguments[3] != 0,
        .shared = !(arguments[1] & FUTEX_PRIVATE),
    };
    if (call->operation == FUTEX_LOCK_PI2)
        call->operation = FUTEX_LOCK_PI;
    return call->address % 4 == 0 &&
           (call->operation == FUTEX_WAIT || call->operation == FUTEX_WAIT_BITSET ||
            call->operation == FUTEX_LOCK_PI);
}

static struct wait wait_of(struct roster *roster, int64_t tid, const struct registers *registers)
{
    struct futex_call call;
    struct wait wait = {.kind = WAIT_OTHER};
    if (read_call(roster, tid, registers, &call))
        for (size_t i = 0; runtimes[i]; i++)
            if (runtimes[i]->wait && runtimes[i]->wait(roster, &call, &wait))
                break;
    return wait;
}

/* A watchdog's signal may land on a thread that is itself stuck. Its handler then hides the wait,
 * which is in the registers that the signal interrupted. */
static struct wait wait_under_handler(struct roster *roster, const struct stack *stack)
{
    struct wait wait = {.kind = WAIT_OTHER};
    for (size_t i = 1; i < stack->frame_count && wait.kind == WAIT_OTHER; i++)
        if (stack->frames[i - 1].signal_frame)
            wait = wait_of(roster, stack->thread->tid, &stack->frames[i].registers);
    return wait;
}

void provide_waits(const struct subject *subject)
{
    struct crash *crash = subject->crash;
    if (!subject->process->arch)
        return;
    struct roster roster = {.process = subject->process, .threads = subject->threads};
    for (size_t i = 0; i < crash->thread_count; i++)
        map_put(&roster.by_tid, (uint64_t)crash->threads[i].tid, &crash->threads[i], crash->arena);

    struct wait *waits = ARENA_ARRAY(crash->arena, struct wait, crash->thread_count);
    for (size_t i = 0; i < crash->thread_count; i++) {
        const struct dump_thread *thread = subject->threads[i];
        crash->threads[i].blocked_in = call_name(subject, i);
        if (may_be_in_futex(thread, crash->threads[i].blocked_in))
            waits[i] = wait_of(&roster, thread->tid, &thread->registers);
    }
    if (waits[0].kind == WAIT_OTHER && !crash_holds(crash, FACT_SIGNAL_FAULT))
        waits[0] = wait_under_handler(&roster, subject->stack);
    crash_set_text(crash, FACT_THREAD_BLOCKED_IN, crash->threads[0].blocked_in);
    deadlock_describe(&roster, waits, crash);
}
