/* corewise compare: which threads of a process are stuck. */
#include "handover/compare.h"

#include "cli/commands.h"
#include "cli/examine.h"
#include "cli/output.h"
#include "report/comparison.h"

struct job {
    struct comparing comparing;
    const struct options *options;
};

static bool examine(void *data, const struct subject *subject, const struct report *report,
                    struct text *result, struct error *err)
{
    (void)report;
    struct job *job = data;
    if (!compare_add(&job->comparing, subject, err))
        return false;
    if (job->comparing.result.snapshots < job->options->operands.count)
        return true;
    if (job->options->render.format == FORMAT_JSON)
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
    struct job job = {{.arena = options->arena}, options};
    SCOPED(text_free) struct text result = {0};
    return examine_cores(options, options->operands.count, examine, &job, &result, &err)
               ? output_deliver(options, &result)
               : output_failure(&err);
}
