#include "pipeline/inspect.h"

#include "pipeline/pool.h"

static bool work(void *data, struct text *result, struct error *err)
{
    const struct inspection *inspection = data;
    const char *path = inspection->path;
    SCOPED(arena_close) struct arena *arena = arena_open();
    SCOPED(source_close) struct source source;
    if (!source_open(&source, path, err))
        return false;
    if (!core_recognises(source_head(&source)))
        return error_set(err, ERROR_NOT_A_CRASH, "%s: not a core file, which this command needs",
                         path);
    SCOPED(core_close) struct core *core = core_open(&source, arena, err);
    if (!core)
        return false;
    struct crash *crash = crash_new(arena);
    for (size_t i = 0; i < core->gap_count; i++)
        crash_warn(crash, core->gaps[i].code, "%s", core->gaps[i].message);
    SCOPED(finder_close) struct finder *finder = finder_open(inspection->search);
    SCOPED(process_close) struct process *process = process_open(core, finder, crash, err);
    bool is_plain_file = source.seekable && !string_equal(path, "-") &&
                         bytes_start_with(source_head(&source), ELFMAG, SELFMAG);
    bool done = process && inspection->work(inspection->data, process, is_plain_file, result, err);
    /* That is the cause of any failure, too. */
    return core_check_reads(core, err) && done;
}

bool inspect_core(const struct inspection *inspection, struct text *out, struct error *err)
{
    struct inspection job = *inspection;
    return pool_run_one(job.path, job.seconds, work, &job, out, err);
}
