#include "pipeline/core_crash.h"

#include <inttypes.h>

#include "facts/facts.h"
#include "facts/signal/waiting_handler.h"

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
    if (stages->symbols.show_data)
        crash->command_line = dump->command_line;
    crash_set_text(crash, FACT_INPUT_KIND, "core");
    for (size_t i = 0; i < dump->gap_count; i++)
        crash_warn(crash, dump->gaps[i].code, "%s", dump->gaps[i].message);
}

/* Only the crashed thread's physical frames are needed once they have their symbols. */
static void fill_thread(const struct core_stages *stages, struct process *process, size_t index,
                        struct stack *crashed)
{
    const struct dump_thread *source = &process->dump->threads[index];
    struct crash *crash = process->crash;
    struct stack stack = {0};
    arena_reset(stages->scratch);
    unwind_thread(process, source, stages->unwinder, index == 0 ? crash->arena : stages->scratch,
                  &stack);
    crash->threads[index] = (struct thread){.tid = source->tid, .crashed = index == 0};
    symbolize_stack(process, &stack, &stages->symbols, &crash->threads[index]);
    if (index == 0)
        *crashed = stack;
}

bool core_crash_fill(const struct core_stages *stages, const struct dump *dump, struct crash *crash,
                     struct error *err)
{
    describe_origin(stages, dump, crash);
    SCOPED(process_close) struct process *process = process_open(dump, stages->finder, crash, err);
    if (!process)
        return false;

    struct stack crashed = {0};
    crash->threads = ARENA_ARRAY(crash->arena, struct thread, dump->thread_count);
    crash->thread_count = dump->thread_count;
    for (size_t i = 0; i < dump->thread_count; i++)
        fill_thread(stages, process, i, &crashed);

    const struct subject subject = {
        .process = process, .stack = &crashed, .crash = crash, .symbols = &stages->symbols};
    struct waiting_handler handler = waiting_handler_find(&subject);
    if (handler.is_cause) {
        unwind_swap_with_first(dump, handler.index);
        fill_thread(stages, process, 0, &crashed);
        fill_thread(stages, process, handler.index, &crashed);
    }
    process_describe(process);
    waiting_handler_describe(&handler, crash);
    facts_gather(&subject);
    return true;
}
