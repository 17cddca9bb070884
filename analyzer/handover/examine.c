#include "handover/examine.h"

#include "pipeline/pool.h"

static void ignore(void *data, struct report *report)
{
    (void)data;
    (void)report;
}

static bool work(void *data, struct text *result, struct error *err)
{
    const struct examining *examining = data;
    struct analyzer *analyzer = analyzer_open(&examining->options, examining->rules);
    bool ok = true;
    for (size_t i = 0; ok && i < examining->paths.count; i++)
        ok = analyzer_read(analyzer, examining->paths.items[i], ignore, examining->data, err);
    analyzer_close(analyzer);
    return ok && examining->finish(examining->data, result, err);
}

bool examine_cores(const struct examining *examining, struct text *out, struct error *err)
{
    struct examining job = *examining;
    job.options.skip_source = true;
    return pool_run_one(job.paths.items[0], job.seconds, work, &job, out, err);
}
