#include "pipeline/core_crash.h"

#include "code/shape.h"
#include "model/signal.h"
#include "text/trace.h"
#include <inttypes.h>

#include "facts/onset.h"
#include "frames/locals.h"
#include "frames/machine.h"
#include "runtimes/runtime.h"

static void describe_origin(const struct core_stages *stages, const struct dump *dump,
                            struct crash *crash)
{
    static const char *const unwinders[] = {
        [UNWINDER_NATIVE] = "native",
        [UNWINDER_LIBUNWIND] = "libunwind",
        [UNWINDER_BOTH] = "both",
    };
    crash->unwinder = unwinders[stages->unwinder];
    crash->identity = arena_format(crash->arena, "%016" PRIx64, dump->identity);
    crash->pid = dump->pid;
    if (dump->host)
        crash->host = dump->host;
    if (stages->symbols.show_data) {
        crash->command_line = dump->command_line;
        crash->annotations = dump->annotations;
    }
    crash_set_text(crash, FACT_INPUT_KIND, "core");
    for (size_t i = 0; i < dump->gap_count; i++)
        crash_warn(crash, dump->gaps[i].code, "%s", dump->gaps[i].message);
}

/* For a core with no siginfo, whose registers do not give the address either. */
static void take_fault_from_log(const struct subject *subject, struct arena *scratch)
{
    const struct dump *dump = subject->process->dump;
    const struct trace_parts parts =
        trace_split(subject->log ? subject->log : "", subject->knowledge, scratch);
    for (size_t i = 0; i < parts.count; i++) {
        const struct trace_clues *clues = &parts.items[i].clues;
        if (parts.items[i].pid == dump->pid && clues->has_code) {
            ((struct stack *)subject->stack)->signal.info =
                (struct signal_info){dump->signal.number, true, clues->code, clues->has_address,
                                     .address = clues->address};
            return;
        }
    }
    if (signal_can_come_from_cpu(dump->signal.number))
        crash_warn(subject->crash, "registers-stale",
                   "Valgrind wrote this core, which lacks the fault's address and most registers; "
                   "give its output with --log");
}

bool core_crash_fill(const struct core_stages *stages, const struct dump *dump, const char *log,
                     struct crash *crash, struct subject *subject, struct error *err)
{
    describe_origin(stages, dump, crash);
    struct process *process = process_open(dump, stages->finder, crash, err);
    if (!process)
        return false;
    runtimes_attach(process);
    *subject = onset_find(process, stages->unwinder, &stages->symbols, stages->scratch);
    subject->log = log;
    subject->skips_heap = stages->skips_heap;
    if (!dump->holds.exact_registers)
        take_fault_from_log(subject, stages->scratch);
    process_describe(process);
    facts_gather(subject);
    return true;
}

void core_crash_add_values(const struct subject *subject, const struct culprit *culprit)
{
    enum { MOST_FRAMES = 64 };
    const struct thread *thread = crash_thread(subject->crash);
    if (culprit->found)
        locals_fill(subject, culprit->frame, true);
    if (!thread || !subject->symbols->full)
        return;
    for (size_t i = 0; i < smaller_of(thread->frame_count, thread->fault_frame + MOST_FRAMES); i++)
        if (!culprit->found || i != culprit->frame)
            locals_fill(subject, i, false);
    machine_describe(subject);
}

static bool add_shapes(const struct subject *subject, const struct thread *thread, size_t from,
                       size_t count)
{
    bool added = false;
    for (size_t i = from; i < smaller_of(thread->frame_count, from + count); i++) {
        struct frame *frame = &thread->frames[i];
        if (is_present(frame->function) || !frame->has_start || frame->shape)
            continue;
        const size_t physical = thread->crashed ? frame->physical : 0;
        const char *shape = shape_of_function(
            code_address_in(subject->process, &subject->stack->frames[physical].registers,
                            frame->pc - frame->offset + frame->start));
        frame->shape = arena_string(subject->crash->arena, shape);
        added |= shape != NULL;
    }
    return added;
}

bool core_crash_add_shapes(const struct subject *subject, const struct culprit *culprit)
{
    enum { NEAR = 6, OF_A_WAITER = 16 };
    const struct crash *crash = subject->crash;
    const bool recurs = crash->facts[FACT_RECURSION_DEPTH].state == VALUE_PRESENT;
    bool added = false;
    for (size_t i = 0; subject->stack->frame_count && i < crash->thread_count; i++) {
        const struct thread *thread = &crash->threads[i];
        if (thread->crashed && culprit->found)
            added |=
                add_shapes(subject, thread, culprit->frame, recurs ? thread->frame_count : NEAR);
        if (thread->crashed && culprit->has_wrapper)
            added |= add_shapes(subject, thread, culprit->wrapper, 1);
        if (thread->waits_for_tid)
            added |= add_shapes(subject, thread, thread->fault_frame, OF_A_WAITER);
    }
    return added;
}
