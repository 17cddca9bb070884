#include "handover/inspect.h"

#include "pipeline/pool.h"
#include "runtimes/runtime.h"

static bool work(void *data, struct text *result, struct error *err)
{
    const struct inspection *inspection = data;
    const char *path = inspection->path;
    SCOPED(arena_close) struct arena *arena = arena_open();
    SCOPED(source_close) struct source source;
    if (!source_open(&source, path, err))
        return false;
    if (inspection->takes_binary) {
        SCOPED(finder_close) struct finder *finder = finder_open(inspection->search);
        finder_begin(finder, NULL, arena);
        struct process *lone = process_of_file(path, finder, crash_new(arena));
        if (lone) {
            const bool done = inspection->work(inspection->data, lone, result, err);
            process_close(lone);
            return done;
        }
    }
    if (!dump_recognises(source_head(&source)))
        return error_set(err, ERROR_NOT_A_CRASH, "%s: not a core file, which this command needs",
                         path);
    SCOPED(dump_close) const struct dump *dump = dump_open(&source, arena, err);
    if (!dump)
        return false;
    struct crash *crash = crash_new(arena);
    for (size_t i = 0; i < dump->gap_count; i++)
        crash_warn(crash, dump->gaps[i].code, "%s", dump->gaps[i].message);
    SCOPED(finder_close) struct finder *finder = finder_open(inspection->search);
    SCOPED(process_close) struct process *process = process_open(dump, finder, crash, err);
    if (process)
        runtimes_attach(process);
    bool done = process && inspection->work(inspection->data, process, result, err);
    /* That is the cause of any failure, too. */
    return dump_check_reads(dump, err) && done;
}

bool inspect_core(const struct inspection *inspection, struct text *out, struct error *err)
{
    struct inspection job = *inspection;
    return pool_run_one(job.path, job.seconds, work, &job, out, err);
}
