#include "cli/bucketing.h"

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

static bool check_destinations(const struct options *options, struct error *err)
{
    if (!output_check(options, err))
        return false;
    SCOPED(history_close)
    struct history *history = options->db ? open_history(options, true, err) : NULL;
    return history || !options->db;
}

bool bucketing_check(const struct options *options, struct error *err)
{
    SCOPED(rules_close) struct rules *rules = rules_open(&options->rules, err);
    return rules && check_destinations(options, err);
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

static bool write_result(const struct options *options, const struct destination *destination,
                         const struct batch *batch, struct spool *reports, struct error *err)
{
    SCOPED(output_close) struct output *output = output_open(destination->path, err);
    if (!output)
        return false;
    SCOPED(text_free) struct text text = {0};
    if (destination->render.format != FORMAT_JSONL)
        render_batch(batch, &destination->render, &text);
    else if (!write_reports(batch, reports, options->arena, output, err))
        return false;
    output_write(output, text_string(&text), text.length);
    return output_commit(output, err);
}

static struct string_list files_written(const struct options *options)
{
    struct string_list files = {0};
    for (size_t i = 0; i < options->destination_count; i++) {
        if (options->destinations[i].path)
            string_list_add(&files, options->destinations[i].path, options->arena);
    }
    if (options->db)
        string_list_add(&files, options->db, options->arena);
    return files;
}

static bool bucket_inputs(const struct options *options, struct batch_request request,
                          struct batch *batch, struct error *err)
{
    bool wants_reports = options_want_format(options, FORMAT_JSONL);
    SCOPED(spool_close) struct spool *reports = wants_reports ? spool_open(err) : NULL;
    SCOPED(spool_close) struct spool *records = options->db ? spool_open(err) : NULL;
    if ((wants_reports && !reports) || (options->db && !records))
        return false;
    request.reports = reports;
    request.records = records;
    if (!batch_run(&request, options->arena, batch, err) ||
        (records && !record_run(options, records, batch, err)))
        return false;
    /* The run is recorded by now, so one report that fails must not cost the others. */
    bool written = true;
    for (size_t i = 0; i < options->destination_count; i++)
        written &= write_result(options, &options->destinations[i], batch, reports, err);
    return written;
}

int bucketing_run(const struct options *options, struct string_list inputs,
                  const struct input_error *losses, size_t loss_count)
{
    struct error err;
    SCOPED(rules_close) struct rules *rules = rules_open(&options->rules, &err);
    struct progress progress = {0};
    struct batch_request request = {
        .operands = inputs,
        .losses = losses,
        .loss_count = loss_count,
        .own_files = files_written(options),
        .analysis = options->analysis,
        .rules = rules,
        .workers = options->jobs,
        .seconds = options->timeout,
        .progress = progress_show,
        .data = &progress,
    };
    struct batch batch;
    if (!rules || !check_destinations(options, &err) ||
        !bucket_inputs(options, request, &batch, &err))
        return output_failure(&err);
    for (size_t i = 0; i < batch.error_count; i++)
        output_notice("%s", batch.errors[i].message);
    return status_of(&batch, options->fail_on);
}
