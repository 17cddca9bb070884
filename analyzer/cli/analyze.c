/* corewise analyze: diagnose one crash. */
#include <sys/stat.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "pipeline/pool.h"

struct job {
    const struct options *options;
    struct rules *rules;
    struct analyzer *analyzer;
    struct text *result;
};

static void render(void *data, struct report *report)
{
    const struct job *job = data;
    const struct options *options = job->options;
    enum format format = options->render.format;
    SCOPED(text_free) struct text why = {0};
    if (options->why) {
        rules_why(job->rules, options->why, report->crash, &why);
        report->why = text_string(&why);
    }
    if (job->result->length && format != FORMAT_JSON && format != FORMAT_JSONL)
        text_add_char(job->result, '\n');
    render_report(report, &options->render, job->result);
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
    if (options->render.format == FORMAT_JUNIT)
        return output_usage("--format junit is for `corewise bucket`");
    struct error err;
    SCOPED(rules_close) struct rules *rules = rules_open(&options->rules, &err);
    if (!rules || (options->why && !rules_have(rules, options->why, &err)))
        return output_failure(&err);

    const char *path = options->operands.items[0];
    struct job job = {.options = options, .rules = rules};
    SCOPED(text_free) struct text result = {0};
    if (pool_run_one(path, options->timeout, analyse, &job, &result, &err))
        return output_deliver(options, &result);

    struct stat input;
    if (stat(path, &input) == 0 && S_ISDIR(input.st_mode))
        error_set(&err, err.kind, "%s: is a folder; `corewise bucket` groups the crashes in one",
                  path);
    int status = output_failure(&err);
    if (status == STATUS_INPUT && !result.length && options->render.format == FORMAT_JSON)
        render_failure_json(path, &err, &result);
    return result.length && output_deliver(options, &result) != STATUS_OK ? STATUS_USAGE : status;
}
