/* corewise heap: what fills the heap, and whether it is damaged. */
#include "handover/heap.h"

#include "cli/commands.h"
#include "cli/examine.h"
#include "cli/output.h"
#include "report/heap.h"

static bool examine(void *format, const struct subject *subject, const struct report *report,
                    struct text *result, struct error *err)
{
    struct heap_summary summary;
    if (!heap_summarise(subject, &summary, err))
        return false;
    render_heap(&summary, report->crash, *(enum report_format *)format, result);
    return true;
}

int command_heap(const struct options *options)
{
    enum report_format format = options->render.format;
    if (options->operands.count != 1)
        return output_usage("heap takes one core");
    if (format != FORMAT_TEXT && format != FORMAT_JSON && format != FORMAT_HTML)
        return output_usage("heap writes text, json or html");
    struct error err;
    SCOPED(text_free) struct text result = {0};
    return examine_cores(options, 1, examine, &format, &result, &err)
               ? output_deliver(options, &result)
               : output_failure(&err);
}
