#include "cli/bucketing.h"

#include <stdlib.h>
#include <sys/utsname.h>

#include "bucket/similar.h"
#include "cli/commands.h"
#include "cli/history.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "pipeline/batch.h"
#include "report/detail.h"

/* A crash all the same, though it could not be analysed. */
static bool is_spoilt_crash(enum error_kind kind)
{
    return kind == ERROR_DAMAGED || kind == ERROR_UNSUPPORTED || kind == ERROR_LIMIT ||
           kind == ERROR_TIMEOUT || kind == ERROR_WORKER_DIED || kind == ERROR_ELSEWHERE;
}

static int status_of(const struct batch *batch)
{
    int status = STATUS_OK;
    for (size_t i = 0; i < batch->bucket_count; i++) {
        if (bucket_trips(&batch->buckets[i], batch->gate))
            status = STATUS_GATE;
    }
    for (size_t i = 0; i < batch->error_count; i++) {
        enum error_kind kind = batch->errors[i].kind;
        if (!error_is_about_input(kind))
            return STATUS_USAGE;
        /* `any` need not read a crash to know that it fails. */
        bool decided = batch->gate == GATE_ANY && is_spoilt_crash(kind);
        status = decided && status != STATUS_INPUT ? STATUS_GATE : STATUS_INPUT;
    }
    return status;
}

static const char *record_of(void *records, const struct member *member, struct error *err)
{
    return spool_text(records, member->serial, err);
}

/* Each is the same in all the jobs and retries of one pipeline. */
static const char *run_name(const struct options *options)
{
    static const char *const variables[] = {"GITHUB_RUN_ID", "CI_PIPELINE_ID", "BUILDKITE_BUILD_ID",
                                            "BUILD_TAG"};
    const char *name = options->run;
    for (size_t i = 0; i < COUNT_OF(variables) && !is_present(name); i++)
        name = getenv(variables[i]);
    return is_present(name) ? name : NULL;
}

static bool record_run(const struct options *options, const struct batch_request *request,
                       struct batch *batch, struct error *err)
{
    struct history_run run = {run_name(options), record_of, request->records};
    SCOPED(history_close) struct history *history = open_history(options, true, err);
    return history && update_history(history, request->rules, options, err) &&
           history_record(history, &run, batch, options->arena, err);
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
    /* Or the machine that merges the shards would pass a night with unread crashes. */
    struct utsname machine;
    uname(&machine);
    SCOPED(text_free) struct text errors = {0};
    for (size_t i = 0; i < batch->error_count; i++)
        render_failure(&batch->errors[i], machine.nodename, true, &errors);
    output_write(output, errors.data, errors.length);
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

static void list_own_files(const struct options *options, struct batch_sources *sources)
{
    for (size_t i = 0; i < options->destination_count; i++) {
        const struct destination *to = &options->destinations[i];
        if (to->path)
            string_list_add(to->render.format == FORMAT_JSONL ? &sources->own_shards
                                                              : &sources->own_files,
                            to->path, options->arena);
    }
    if (options->db)
        string_list_add(&sources->own_files, options->db, options->arena);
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
        (records && !record_run(options, &request, batch, err)))
        return false;
    batch->gate = options->fail_on;
    similar_link(batch, options->arena);
    /* The run is recorded by now, so one report that fails must not cost the others. */
    bool written = true;
    for (size_t i = 0; i < options->destination_count; i++)
        written &= write_result(options, &options->destinations[i], batch, reports, err);
    return written;
}

/* For the formats that have no place for them. */
static void tell_details(const struct batch *batch, const struct options *options)
{
    const struct page page = {.arena = options->arena, .full = options->render.full};
    const struct details details = details_of_batch(batch, &page);
    for (size_t d = 0; d < details.count; d++) {
        for (size_t i = 0; i < details.items[d].values.count; i++)
            output_notice("%s: %s", details.items[d].label, details.items[d].values.items[i]);
    }
}

int bucketing_run(const struct options *options, struct string_list inputs,
                  const struct input_error *losses, size_t loss_count)
{
    struct error err;
    SCOPED(rules_close) struct rules *rules = rules_open(&options->rules, &err);
    struct progress progress = {0};
    struct batch_request request = {
        .sources = {.operands = inputs},
        .losses = losses,
        .loss_count = loss_count,
        .analysis = options->analysis,
        .rules = rules,
        .workers = options->jobs,
        .seconds = options->timeout,
        .progress = progress_show,
        .data = &progress,
    };
    list_own_files(options, &request.sources);
    struct batch batch;
    if (!rules || !check_destinations(options, &err) ||
        !bucket_inputs(options, request, &batch, &err))
        return output_failure(&err);
    for (size_t i = 0; i < batch.error_count; i++)
        output_notice("%s", batch.errors[i].message);
    if (options->render.format == FORMAT_JUNIT || options->render.format == FORMAT_JSONL)
        tell_details(&batch, options);
    return status_of(&batch);
}
