#include "handover/inspect.h"

#include "pipeline/bundle.h"
#include "pipeline/pool.h"
#include "runtimes/runtime.h"

struct sitting {
    const struct inspection *inspection;
    struct finder *finder;
    struct arena *arena;
    struct text *result;
};

static bool read_dump(void *data, struct source *source, struct error *err)
{
    const struct sitting *sitting = data;
    if (!dump_recognises(source_head(source)))
        return error_set(err, ERROR_NOT_A_CRASH, "%s: not a core file, which this command needs",
                         source->path);
    SCOPED(dump_close) const struct dump *dump = dump_open(source, sitting->arena, err);
    if (!dump)
        return false;
    struct crash *crash = crash_new(sitting->arena);
    for (size_t i = 0; i < dump->gap_count; i++)
        crash_warn(crash, dump->gaps[i].code, "%s", dump->gaps[i].message);
    SCOPED(process_close) struct process *process = process_open(dump, sitting->finder, crash, err);
    if (process)
        runtimes_attach(process);
    bool done = process &&
                sitting->inspection->work(sitting->inspection->data, process, sitting->result, err);
    /* Those are the cause of any failure, too. */
    return dump_check_reads(dump, err) && finder_check(sitting->finder, err) && done;
}

static bool work(void *data, struct text *result, struct error *err)
{
    const struct inspection *inspection = data;
    SCOPED(arena_close) struct arena *arena = arena_open();
    SCOPED(source_close) struct source source;
    if (!source_open(&source, inspection->path, err))
        return false;
    SCOPED(finder_close) struct finder *finder = finder_open(inspection->search);
    struct process *lone = inspection->takes_binary
                               ? process_of_file(inspection->path, finder, crash_new(arena))
                               : NULL;
    if (lone) {
        const bool done = inspection->work(inspection->data, lone, result, err);
        process_close(lone);
        return done;
    }
    struct sitting sitting = {inspection, finder, arena, result};
    SCOPED(bundle_close) struct bundle *bundle = bundle_open(&source, finder, true);
    return bundle
               ? bundle_read(bundle,
                             &(struct bundle_visitor){read_dump, .only_dumps = true, &sitting}, err)
               : read_dump(&sitting, &source, err);
}

bool inspect_core(const struct inspection *inspection, struct text *out, struct error *err)
{
    struct inspection job = *inspection;
    return pool_run_one(job.path, job.seconds, work, &job, out, err);
}
