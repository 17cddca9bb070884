/* corewise analyze: diagnose one crash. */
#include <sys/stat.h>

#include "cli/bucketing.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "pipeline/pool.h"

struct job {
    const struct options *options;
    struct rules *rules;
    struct analyzer *analyzer;
    struct text *result;
};

/* A worker's result is each crash in the format of each destination in turn, ended by NULs. */
static void render(void *data, struct report *report)
{
    const struct job *job = data;
    const struct options *options = job->options;
    SCOPED(text_free) struct text why = {0};
    if (options->why) {
        rules_why(job->rules, options->why, report->crash, &why);
        report->why = text_string(&why);
    }
    for (size_t i = 0; i < options->destination_count; i++) {
        render_report(report, &options->destinations[i].render, job->result);
        text_add_char(job->result, '\0');
    }
}

/* `failure` is NULL if all went well. */
static int deliver(const struct options *options, size_t index, const struct text *result,
                   const struct error *failure)
{
    const struct destination *destination = &options->destinations[index];
    enum report_format format = destination->render.format;
    SCOPED(text_free) struct text reports = {0};
    for (size_t at = 0, n = 0; at < result->length; at += strlen(result->data + at) + 1, n++) {
        if (n % options->destination_count != index)
            continue;
        if (reports.length && format != FORMAT_JSON && format != FORMAT_JSONL)
            text_add_char(&reports, '\n');
        text_add(&reports, result->data + at);
    }
    if (failure && error_is_about_input(failure->kind) && !reports.length && format == FORMAT_JSON)
        render_failure(
            &(struct input_error){options->operands.items[0], failure->kind, failure->message},
            NULL, false, &reports);
    return reports.length ? output_deliver_to(destination->path, &reports) : STATUS_OK;
}

static bool analyse(void *data, struct text *result, struct error *err)
{
    struct job *job = data;
    job->result = result;
    /* It stays open: the worker's exit unmaps the binaries sooner than closing each would. */
    job->analyzer = analyzer_open(&job->options->analysis, job->rules);
    return analyzer_read(job->analyzer, job->options->operands.items[0], render, job, err);
}

int command_analyze(const struct options *options)
{
    if (options->operands.count != 1)
        return output_usage("analyze takes one input; name the program with --exe, or group many "
                            "crashes with `corewise bucket`");
    if (options_want_format(options, FORMAT_JUNIT))
        return output_usage("--format junit is for `corewise bucket`");
    struct error err;
    SCOPED(rules_close) struct rules *rules = rules_open(&options->rules, &err);
    if (!rules || (options->why && !rules_have(rules, options->why, &err)))
        return output_failure(&err);

    const char *path = options->operands.items[0];
    struct job job = {.options = options, .rules = rules};
    SCOPED(text_free) struct text result = {0};
    bool ok = pool_run_one(path, options->timeout, analyse, &job, &result, &err);
    struct stat input;
    if (!ok && err.kind == ERROR_SEVERAL)
        return stat(path, &input) == 0 && S_ISREG(input.st_mode)
                   ? bucketing_run(options, options->operands, NULL, 0)
                   : output_failure(&err);
    if (!ok && stat(path, &input) == 0 && S_ISDIR(input.st_mode))
        error_set(&err, err.kind, "%s: is a folder; `corewise bucket` groups the crashes in one",
                  path);
    int status = ok ? STATUS_OK : output_failure(&err);
    for (size_t i = 0; i < options->destination_count; i++) {
        if (deliver(options, i, &result, ok ? NULL : &err) != STATUS_OK)
            status = STATUS_USAGE;
    }
    return status;
}
