/* corewise heap: what fills the heap, and whether it is damaged. */
#include "handover/heap.h"

#include "cli/commands.h"
#include "cli/output.h"
#include "handover/examine.h"
#include "report/heap.h"

struct heap_job {
    enum report_format format;
    struct text out;
};

static bool examine(void *data, const struct subject *subject, const struct report *report,
                    struct error *err)
{
    struct heap_job *job = data;
    struct heap_summary summary;
    if (!heap_summarise(subject, &summary, err))
        return false;
    render_heap(&summary, report->crash, job->format, &job->out);
    return true;
}

static bool finish(void *data, struct text *result, struct error *err)
{
    (void)err;
    struct heap_job *job = data;
    text_add(result, text_string(&job->out));
    text_free(&job->out);
    return true;
}

int command_heap(const struct options *options)
{
    struct heap_job job = {.format = options->render.format};
    if (options->operands.count != 1)
        return output_usage("heap takes one core");
    if (job.format != FORMAT_TEXT && job.format != FORMAT_JSON && job.format != FORMAT_HTML)
        return output_usage("heap writes text, json or html");
    struct error err;
    SCOPED(rules_close) struct rules *rules = rules_open(&options->rules, &err);
    if (!rules)
        return output_failure(&err);
    struct examining examining = {
        options->operands, options->analysis, rules, options->timeout, &job, finish};
    examining.options.examine = examine;
    SCOPED(text_free) struct text result = {0};
    return examine_cores(&examining, &result, &err) ? output_deliver(options, &result)
                                                    : output_failure(&err);
}
