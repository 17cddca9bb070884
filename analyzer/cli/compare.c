/* corewise compare: which threads of a process are stuck. */
#include "handover/compare.h"

#include "cli/commands.h"
#include "cli/output.h"
#include "handover/examine.h"
#include "report/comparison.h"

struct job {
    struct comparing comparing;
    bool as_json;
};

static bool examine(void *data, const struct subject *subject, const struct report *report,
                    struct error *err)
{
    (void)report;
    return compare_add(&((struct job *)data)->comparing, subject, err);
}

static bool finish(void *data, struct text *result, struct error *err)
{
    (void)err;
    const struct job *job = data;
    if (job->as_json)
        render_comparison_json(&job->comparing.result, result);
    else
        render_comparison_text(&job->comparing.result, job->comparing.arena, result);
    return true;
}

int command_compare(const struct options *options)
{
    enum report_format format = options->render.format;
    if (options->operands.count < 2)
        return output_usage("compare takes at least two snapshots of one process");
    if (format != FORMAT_TEXT && format != FORMAT_JSON)
        return output_usage("compare writes text or json");
    struct error err;
    SCOPED(rules_close) struct rules *rules = rules_open(&options->rules, &err);
    if (!rules)
        return output_failure(&err);
    struct job job = {{.arena = options->arena}, format == FORMAT_JSON};
    struct examining examining = {
        options->operands, options->analysis, rules, options->timeout, &job, finish};
    examining.options.examine = examine;
    SCOPED(text_free) struct text result = {0};
    return examine_cores(&examining, &result, &err) ? output_deliver(options, &result)
                                                    : output_failure(&err);
}
