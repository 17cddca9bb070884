#include "pipeline/core_crash.h"

#include <inttypes.h>

#include "facts/facts.h"

static void describe_origin(const struct core_stages *stages, const struct core *core,
                            struct crash *crash)
{
    static const char *const unwinders[] = {
        [UNWINDER_NATIVE] = "native",
        [UNWINDER_LIBUNWIND] = "libunwind",
        [UNWINDER_BOTH] = "both",
    };
    crash->unwinder = unwinders[stages->unwinder];
    crash->identity = arena_format(crash->arena, "%016" PRIx64, core->identity);
    crash->pid = core->pid;
    if (core->host)
        crash->host = core->host;
    if (stages->symbols.show_data)
        crash->command_line = core->command_line;
    crash_set_text(crash, FACT_INPUT_KIND, "core");
    for (size_t i = 0; i < core->gap_count; i++)
        crash_warn(crash, core->gaps[i].code, "%s", core->gaps[i].message);
}

bool core_crash_fill(const struct core_stages *stages, const struct core *core, struct crash *crash,
                     struct error *err)
{
    describe_origin(stages, core, crash);
    SCOPED(process_close) struct process *process = process_open(core, stages->finder, crash, err);
    if (!process)
        return false;

    /* Only the crashed thread's physical frames are needed once they have their symbols. */
    struct stack crashed = {0};
    crash->threads = ARENA_ARRAY(crash->arena, struct thread, core->thread_count);
    crash->thread_count = core->thread_count;
    for (size_t i = 0; i < core->thread_count; i++) {
        struct stack stack = {0};
        struct arena *arena = i == 0 ? crash->arena : stages->scratch;
        arena_reset(stages->scratch);
        unwind_thread(process, &core->threads[i], stages->unwinder, arena, &stack);
        crash->threads[i] = (struct thread){.tid = core->threads[i].tid, .crashed = i == 0};
        symbolize_stack(process, &stack, &stages->symbols, &crash->threads[i]);
        if (i == 0)
            crashed = stack;
    }
    process_describe(process);
    facts_gather(&(struct subject){
        .process = process, .stack = &crashed, .crash = crash, .symbols = &stages->symbols});
    return true;
}
