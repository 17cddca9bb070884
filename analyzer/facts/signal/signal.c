/* Facts about the signal that began the crash, and the one that ended it. */
#include "code/reading.h"
#include "facts/facts.h"

#include "base/escape.h"
#include "model/signal.h"

/* A debugger stops at its own breakpoints with SIGTRAP too, but takes them out before it dumps. */
static bool stopped_by_own_breakpoint(const struct subject *subject)
{
    const struct stack *stack = subject->stack;
    if (stack->fault_frame >= stack->frame_count)
        return false;
    struct code code =
        code_at_pc(subject->process, &stack->frames[stack->fault_frame].registers, 0);
    struct instruction instruction;
    return code_find_breakpoint(subject->process, &code, &instruction);
}

static bool is_snapshot(const struct subject *subject, int number)
{
    if (!subject->process->dump->holds.live_process)
        return number == 0 || number == LINUX_SIGSTOP;
    if (number == LINUX_SIGTRAP)
        return !stopped_by_own_breakpoint(subject);
    return !signal_dumps_core(number);
}

static void provide_handler(const struct subject *subject)
{
    struct crash *crash = subject->crash;
    const struct thread *thread = crash_thread(crash);
    crash_set_bool(crash, FACT_SIGNAL_HANDLED, subject->stack->signal.handled);

    struct string_list modules = {0};
    for (size_t i = 0; thread && i < thread->fault_frame && i < thread->frame_count; i++)
        if (is_present(thread->frames[i].module))
            string_list_add(&modules, utf8_repaired(thread->frames[i].module, crash->arena),
                            crash->arena);
    string_list_sort_unique(&modules);
    crash_set_list(crash, FACT_SIGNAL_HANDLER_MODULES, modules);
}

void provide_signal(const struct subject *subject)
{
    struct crash *crash = subject->crash;
    const struct dump *dump = subject->process->dump;
    const struct signal_info *first = &subject->stack->signal.info;
    if (first->number == 0)
        first = &dump->signal;
    if (!subject->stack->thread->has_registers && first->number == 0)
        return; /* the notes are lost, or are not ours to read */

    if (is_snapshot(subject, first->number)) {
        crash_set_absent(crash, FACT_SIGNAL_NAME);
        crash_set_absent(crash, FACT_SIGNAL_FINAL);
        crash_set_absent(crash, FACT_SIGNAL_CODE);
        crash_set_bool(crash, FACT_SIGNAL_FAULT, false);
        return;
    }
    crash_set_text(crash, FACT_SIGNAL_NAME, signal_name(first->number));
    /* A debugger may have copied the process while its crash handler ran. */
    bool still_alive =
        first->number != dump->signal.number && is_snapshot(subject, dump->signal.number);
    crash_set_text(crash, FACT_SIGNAL_FINAL, still_alive ? "" : signal_name(dump->signal.number));
    if (first->has_code)
        crash_set_text(crash, FACT_SIGNAL_CODE, signal_code_name(first->number, first->code));

    /* Codes up to zero name a sender. With no code at all, it may be either. */
    if (!signal_can_come_from_cpu(first->number))
        crash_set_bool(crash, FACT_SIGNAL_FAULT, false);
    else if (first->has_code || subject->stack->signal.handled)
        crash_set_bool(crash, FACT_SIGNAL_FAULT, !first->has_code || first->code > 0);
    provide_handler(subject);
}
