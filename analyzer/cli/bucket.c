#include "cli/commands.h"
#include "cli/history.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "pipeline/batch.h"

/* A crash all the same, though it could not be analysed. */
static bool is_spoilt_crash(enum error_kind kind)
{
    return kind == ERROR_DAMAGED || kind == ERROR_UNSUPPORTED || kind == ERROR_LIMIT ||
           kind == ERROR_TIMEOUT || kind == ERROR_WORKER_DIED;
}

static bool trips(const struct bucket *bucket, enum gate gate)
{
    return gate == GATE_ANY ? bucket->status != BUCKET_IGNORED
                            : gate == GATE_NEW && bucket_is_news(bucket);
}

static int status_of(const struct batch *batch, enum gate gate)
{
    /* A night on which nothing could be analysed must not pass for one with nothing new. */
    bool tolerant = gate == GATE_ANY || (gate == GATE_NEW && batch->crash_count);
    for (size_t i = 0; i < batch->error_count; i++) {
        if (!error_is_about_input(batch->errors[i].kind))
            return STATUS_USAGE;
    }
    for (size_t i = 0; i < batch->error_count; i++) {
        if (!tolerant || !is_spoilt_crash(batch->errors[i].kind))
            return STATUS_INPUT;
    }
    for (size_t i = 0; i < batch->bucket_count; i++) {
        if (trips(&batch->buckets[i], gate))
            return STATUS_GATE;
    }
    return gate == GATE_ANY && batch->error_count ? STATUS_GATE : STATUS_OK;
}

static const char *record_of(void *records, const struct member *member, struct error *err)
{
    return spool_text(records, member->serial, err);
}

static bool record_run(const struct options *options, struct spool *records, struct batch *batch,
                       struct error *err)
{
    struct history_run run = {options->run, record_of, records};
    SCOPED(history_close) struct history *history = open_history(options, true, err);
    return history && history_record(history, &run, batch, options->arena, err);
}

/* So that a bad --db is refused before the work, not after it. */
static bool check_history(const struct options *options, struct error *err)
{
    SCOPED(history_close) struct history *history = open_history(options, true, err);
    return history != NULL;
}

static bool write_reports(const struct batch *batch, struct spool *reports, struct arena *arena,
                          struct output *output, struct error *err)
{
    const struct member *members = batch_members(batch, arena);
    for (size_t i = 0; i < batch->crash_count; i++) {
        const char *line = spool_text(reports, members[i].serial, err);
        if (!line)
            return false;
        output_write(output, line, strlen(line));
    }
    return true;
}

static bool write_result(const struct options *options, const struct batch *batch,
                         struct spool *reports, struct output *output, struct error *err)
{
    SCOPED(text_free) struct text text = {0};
    if (!reports)
        render_batch(batch, &options->render, &text);
    else if (!write_reports(batch, reports, options->arena, output, err))
        return false;
    output_write(output, text_string(&text), text.length);
    return output_commit(output, err);
}

static struct string_list files_written(const struct options *options)
{
    struct string_list files = {0};
    if (options->output)
        string_list_add(&files, options->output, options->arena);
    if (options->db)
        string_list_add(&files, options->db, options->arena);
    return files;
}

static bool bucket_inputs(const struct options *options, struct rules *rules, struct batch *batch,
                          struct error *err)
{
    bool wants_reports = options->render.format == FORMAT_JSONL;
    SCOPED(spool_close) struct spool *reports = wants_reports ? spool_open(err) : NULL;
    SCOPED(spool_close) struct spool *records = options->db ? spool_open(err) : NULL;
    if ((wants_reports && !reports) || (options->db && !records))
        return false;
    SCOPED(output_close) struct output *output = output_open(options->output, err);
    if (!output || (options->db && !check_history(options, err)))
        return false;

    struct progress progress = {0};
    struct batch_request request = {
        .operands = options->operands,
        .own_files = files_written(options),
        .analysis = options->analysis,
        .rules = rules,
        .workers = options->jobs,
        .seconds = options->timeout,
        .reports = reports,
        .records = records,
        .progress = progress_show,
        .data = &progress,
    };
    return batch_run(&request, options->arena, batch, err) &&
           (!records || record_run(options, records, batch, err)) &&
           write_result(options, batch, reports, output, err);
}

int command_bucket(const struct options *options)
{
    if (options->operands.count == 0)
        return output_usage("usage: corewise bucket PATH...");

    struct error err;
    struct batch batch;
    SCOPED(rules_close) struct rules *rules = rules_open(&options->rules, &err);
    if (!rules || !bucket_inputs(options, rules, &batch, &err))
        return output_failure(&err);
    for (size_t i = 0; i < batch.error_count; i++)
        output_notice("%s", batch.errors[i].message);
    return status_of(&batch, options->fail_on);
}
