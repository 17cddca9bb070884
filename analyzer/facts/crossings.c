/* Where the crashed thread's stack passes from one module to another, or into a signal handler. */
#include "code/origin.h"
#include "facts/facts.h"
#include "frames/tail_calls.h"
#include "model/signal.h"
#include "process/linkage.h"
#include "process/symtab.h"
#include "unwind/delivery.h"

enum { REACH = 32 }; /* physical frames from the fault */

static size_t end_of_reach(const struct stack *stack)
{
    return smaller_of(stack->elided_count ? stack->elided_at : stack->frame_count,
                      stack->fault_frame + REACH);
}

static void mark_plugins(const struct subject *subject, const struct thread *thread)
{
    const struct module *asked = NULL;
    bool is_plugin = false;
    for (size_t i = thread->fault_frame; i < thread->frame_count; i++) {
        struct frame *frame = &thread->frames[i];
        if (frame->physical >= end_of_reach(subject->stack))
            return;
        struct module *module = subject->stack->frames[frame->physical].module;
        if (!module_is_program(subject, module))
            continue;
        is_plugin = module == asked ? is_plugin : module_is_plugin(module);
        asked = module;
        frame->plugin = is_plugin;
    }
}

/* The function may have left the stack by a tail call, or have no symbol there. */
static void provide_entry(const struct subject *subject)
{
    const struct stack *stack = subject->stack;
    struct process *process = subject->process;
    size_t i = stack->fault_frame;
    while (i < end_of_reach(stack) &&
           stack->frames[i].module == stack->frames[stack->fault_frame].module)
        i++;
    if (i == end_of_reach(stack) || stack->frames[i].guessed || stack->frames[i].signal_frame)
        return;
    struct symbol symbol;
    if (process_symbol_at(process, origin_callee(process, &stack->frames[i].registers).address,
                          &symbol))
        crash_set_text(subject->crash, FACT_FAULT_ENTRY,
                       arena_substring(process->arena, symbol.name, strcspn(symbol.name, "@")));
}

static void provide_interruption(const struct subject *subject)
{
    const struct stack *stack = subject->stack;
    struct process *process = subject->process;
    size_t i = stack->fault_frame;
    while (i < end_of_reach(stack) && !stack->frames[i].signal_frame)
        i++;
    struct first_signal signal;
    if (i == end_of_reach(stack) || !delivery_at_frame(process, stack, i, &signal))
        return;
    crash_set_text(subject->crash, FACT_SIGNAL_INTERRUPTING, signal_name(signal.info.number));
    if (signal.info.has_code &&
        string_equal(signal_code_name(signal.info.number, signal.info.code), "SI_TIMER"))
        crash_set_text(subject->crash, FACT_SIGNAL_INTERRUPTER, "timer");
    else if (signal.info.has_code)
        crash_set_text(subject->crash, FACT_SIGNAL_INTERRUPTER,
                       !signal.info.has_sender                        ? "kernel"
                       : signal.info.sender_pid == process->dump->pid ? "self"
                                                                      : "process");
}

void provide_crossings(const struct subject *subject)
{
    const struct thread *thread = crash_thread(subject->crash);
    if (!thread || thread->fault_frame >= thread->frame_count || !subject->process->arch)
        return;
    mark_plugins(subject, thread);
    if (crash_holds(subject->crash, FACT_SIGNAL_FAULT))
        provide_entry(subject);
    else
        provide_interruption(subject);
}
