#include "cli/examine.h"

#include "pipeline/pool.h"

struct examining {
    struct analysis_options analysis;
    struct rules *rules;
    struct string_list paths;
    examiner *examine;
    void *data;
    struct text *result;
};

static bool examine_one(void *data, const struct subject *subject, const struct report *report,
                        struct error *err)
{
    const struct examining *job = data;
    return job->examine(job->data, subject, report, job->result, err);
}

static bool work(void *data, struct text *result, struct error *err)
{
    struct examining *job = data;
    job->result = result;
    SCOPED(analyzer_close) struct analyzer *analyzer = analyzer_open(&job->analysis, job->rules);
    for (size_t i = 0; i < job->paths.count; i++)
        if (!analyzer_read(analyzer, job->paths.items[i], NULL, job, err))
            return false;
    return true;
}

bool examine_cores(const struct options *options, size_t count, examiner *examine, void *data,
                   struct text *out, struct error *err)
{
    SCOPED(rules_close) struct rules *rules = rules_open(&options->rules, err);
    struct examining job = {
        options->analysis, rules, {options->operands.items, count}, examine, .data = data};
    job.analysis.skip_source = true;
    job.analysis.examine = examine_one;
    return rules && pool_run_one(job.paths.items[0], options->timeout, work, &job, out, err);
}
