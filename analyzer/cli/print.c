/* corewise print: the values of expressions. */
#include "handover/print.h"

#include <stdio.h>

#include "cli/commands.h"
#include "cli/examine.h"
#include "cli/output.h"
#include "report/printed.h"

struct printing {
    struct print_request request;
    bool as_json;
};

/* The result is the values, a NUL, and the problems. */
static bool examine(void *data, const struct subject *subject, const struct report *report,
                    struct text *result, struct error *err)
{
    const struct printing *printing = data;
    const struct printed_value *values = print_values(&printing->request, subject, err);
    if (!values)
        return false;
    size_t count = printing->request.expressions.count;
    if (printing->as_json)
        render_printed_json(values, count, report->crash, result);
    for (size_t i = 0; !printing->as_json && i < count; i++)
        render_printed_value(&values[i], result);
    text_add_char(result, '\0');
    for (size_t i = 0; i < count; i++)
        render_printed_problem(&values[i], result);
    return true;
}

static bool all_parse(struct string_list expressions, struct arena *arena)
{
    SCOPED(text_free) struct text problems = {0};
    for (size_t i = 0; i < expressions.count; i++) {
        const struct printed_value checked = print_check(expressions.items[i], arena);
        render_printed_problem(&checked, &problems);
    }
    fputs(text_string(&problems), stderr);
    return problems.length == 0;
}

int command_print(const struct options *options)
{
    enum report_format format = options->render.format;
    uint64_t tid, frame;
    if (options->operands.count < 2)
        return output_usage("print takes a core and at least one expression");
    if (format != FORMAT_TEXT && format != FORMAT_JSON)
        return output_usage("print writes text or json");
    if ((options->thread && !string_to_number(options->thread, &tid)) ||
        (options->frame && !string_to_number(options->frame, &frame)))
        return output_usage("--thread and --frame take a number");
    const struct string_list expressions = {options->operands.items + 1,
                                            options->operands.count - 1};
    if (!all_parse(expressions, options->arena))
        return STATUS_USAGE;
    struct error err;
    struct printing printing = {
        {expressions, options->thread ? &tid : NULL, options->frame ? &frame : NULL},
        .as_json = format == FORMAT_JSON};
    SCOPED(text_free) struct text result = {0};
    if (!examine_cores(options, 1, examine, &printing, &result, &err))
        return output_failure(&err);
    const struct text values = {result.data, .length = strlen(result.data)};
    int status = output_deliver(options, &values);
    const char *problems = result.data + values.length + 1;
    fputs(problems, stderr);
    return status == STATUS_OK && *problems ? STATUS_INPUT : status;
}
