#include "pipeline/batch.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/cursor.h"
#include "base/sorted.h"
#include "bucket/excerpt.h"
#include "bucket/grouping.h"
#include "bucket/signature.h"
#include "model/report_json.h"
#include "pipeline/pool.h"
#include "pipeline/suspect.h"

/* For each crash a worker sends these strings, with their NULs. One that is not needed is empty.
 * Then come the code and message of each warning, and an empty string. For a member of an archive
 * that gave no crash it sends an empty string, its path, the kind of error and the message. */
enum field {
    FIELD_BUCKET,
    FIELD_PATH,
    FIELD_HOST,
    FIELD_IDENTITY,
    FIELD_SITE,
    FIELD_CALLERS,
    FIELD_PROGRAM,
    FIELD_COMMAND_LINE,
    FIELD_STACK,
    FIELD_LAST_WORDS,
    FIELD_ONLY_WORDS,
    FIELD_QUALITY,
    FIELD_SIGNATURE,
    FIELD_TITLE,
    FIELD_RULE,
    FIELD_FUNCTION,
    FIELD_MODULE,
    FIELD_DIGEST,
    FIELD_SAMPLE,
    FIELD_REPORT,
    FIELD_RECORD,
    FIELD_COUNT
};

struct run {
    const struct batch_request *request;
    struct analysis_options analysis;
    struct batch_inputs inputs;
    struct arena *arena;

    /* In the parent. */
    struct batch *batch;
    struct grouping grouping;
    struct map warnings;     /* their tallies, by message */
    const char *overwritten; /* a shard that this run would replace, and could not read whole */
    size_t inputs_done;
    size_t crashes_seen;

    /* In a worker. */
    struct analyzer *analyzer;
    struct map sampled; /* by bucket ID, the earliest member whose sample it has sent */
    struct text *result;
    int outlet;
};

/* A bucket's sample is its earliest member. Inputs come in order, so few samples are ever sent. */
static bool could_be_sample(struct run *run, const char *id, const struct member *member)
{
    struct member *earliest = map_get_named(&run->sampled, id);
    if (earliest && member_compare(earliest, member) <= 0)
        return false;
    if (!earliest) {
        earliest = ARENA_NEW(run->arena, struct member);
        map_put_named(&run->sampled, arena_string(run->arena, id), earliest, run->arena);
    }
    earliest->path = arena_string(run->arena, member->path);
    earliest->host = arena_string(run->arena, member->host);
    earliest->identity = arena_string(run->arena, member->identity);
    return true;
}

static void send_text(struct text *result, const char *text)
{
    text_add(result, text ? text : "");
    text_add_char(result, '\0');
}

static void send_report(struct text *result, struct report report)
{
    if (report.crash)
        report_to_json(&report, JSON_ONE_LINE, result);
    text_add_char(result, '\0');
}

static void send_crash(void *data, struct report *report)
{
    struct run *run = data;
    const struct batch_request *request = run->request;
    const struct bucket_key *key = &report->verdict.bucket;
    struct member member = member_of(report);
    const struct sample sample = sample_of(report);
    const char *texts[] = {
        [FIELD_BUCKET] = key->id,
        [FIELD_PATH] = member.path,
        [FIELD_HOST] = member.host,
        [FIELD_IDENTITY] = member.identity,
        [FIELD_SITE] = member.site,
        [FIELD_CALLERS] = member.callers,
        [FIELD_QUALITY] = quality_name(member.quality),
        [FIELD_PROGRAM] = member.program,
        [FIELD_COMMAND_LINE] = member.command_line,
        [FIELD_STACK] = request->records ? member.stack : NULL,
        [FIELD_LAST_WORDS] = member.last_words,
        [FIELD_ONLY_WORDS] = member.is_only_words ? "yes" : NULL,
        [FIELD_SIGNATURE] = sample.signature,
        [FIELD_TITLE] = sample.title,
        [FIELD_RULE] = sample.rule,
        [FIELD_FUNCTION] = sample.function,
        [FIELD_MODULE] = sample.module,
        [FIELD_DIGEST] = report->verdict.rules_digest,
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        send_text(run->result, texts[i]);

    const struct report none = {0};
    bool is_sample = could_be_sample(run, key->id, &member);
    send_report(run->result, is_sample ? excerpt_for_sample(report) : none);
    send_report(run->result, request->reports ? *report : none);
    send_report(run->result, request->records ? excerpt_for_history(report, request->rules) : none);
    for (size_t i = 0; i < report->crash->warning_count; i++) {
        const struct warning *warning = &report->crash->warnings[i];
        send_text(run->result, is_present(warning->code) ? warning->code : "?");
        send_text(run->result, warning->message);
    }
    send_text(run->result, NULL);
    pool_send_part(run->outlet, run->result);
}

static void send_passed_over(void *data, const char *path, const struct error *failure)
{
    struct run *run = data;
    send_text(run->result, NULL);
    send_text(run->result, path);
    text_add_char(run->result, (char)failure->kind);
    send_text(run->result, failure->message);
    pool_send_part(run->outlet, run->result);
}

static bool work(void *data, size_t job, struct text *result, struct error *err)
{
    struct run *run = data;
    if (!run->analyzer)
        run->analyzer = analyzer_open(&run->analysis, run->request->rules);
    run->result = result;
    return analyzer_read(run->analyzer, run->inputs.items[job].path, send_crash, run, err);
}

static void finish(void *data)
{
    struct run *run = data;
    if (run->analyzer)
        analyzer_close(run->analyzer);
}

static void receive_warnings(struct run *run, struct cursor *result)
{
    struct arena *arena = run->arena;
    for (const char *code; is_present(code = cursor_string(result));) {
        const char *message = cursor_string(result);
        if (result->failed)
            return;
        struct warning_tally *tally = map_get_named(&run->warnings, message);
        if (!tally) {
            tally = ARENA_NEW(arena, struct warning_tally);
            tally->warning = (struct warning){.code = arena_string(arena, code),
                                              .message = arena_string(arena, message)};
            map_put_named(&run->warnings, tally->warning.message, tally, arena);
        }
        tally->count++;
    }
}

static bool receive_crash(struct run *run, struct cursor *result)
{
    const char *fields[FIELD_COUNT];
    for (size_t i = 0; i < FIELD_COUNT; i++)
        fields[i] = cursor_string(result);
    receive_warnings(run, result);
    if (result->failed)
        return false;

    struct member member = {
        .path = fields[FIELD_PATH],
        .host = fields[FIELD_HOST],
        .identity = fields[FIELD_IDENTITY],
        .site = fields[FIELD_SITE],
        .callers = fields[FIELD_CALLERS],
        .program = fields[FIELD_PROGRAM],
        .command_line = fields[FIELD_COMMAND_LINE],
        .last_words = fields[FIELD_LAST_WORDS],
        .is_only_words = is_present(fields[FIELD_ONLY_WORDS]),
        .stack = fields[FIELD_STACK],
        .quality = quality_named(fields[FIELD_QUALITY]),
        .serial = run->crashes_seen++,
    };
    const struct sample sample = {fields[FIELD_SIGNATURE], fields[FIELD_TITLE], fields[FIELD_RULE],
                                  fields[FIELD_FUNCTION], .module = fields[FIELD_MODULE]};
    grouping_add(&run->grouping, fields[FIELD_BUCKET], &member, &sample, fields[FIELD_SAMPLE]);
    if (!run->batch->rules_digest)
        run->batch->rules_digest = arena_string(run->arena, fields[FIELD_DIGEST]);
    if (run->request->reports)
        spool_add(run->request->reports, fields[FIELD_REPORT]);
    if (run->request->records)
        spool_add(run->request->records, fields[FIELD_RECORD]);
    return true;
}

/* A machine that had no crash writes JSON Lines of no lines, which only the name tells from a core
 * that was never written. */
static bool is_empty_shard(const char *path)
{
    struct stat status;
    return string_ends_with(path, ".jsonl") && stat(path, &status) == 0 && status.st_size == 0;
}

static void receive_failure(struct run *run, const struct batch_input *input,
                            const struct error *failure)
{
    /* What the last run could not read, this one meets again if it is still there. */
    if (input->is_own_shard && failure->kind == ERROR_ELSEWHERE)
        return;
    struct error error = *failure;
    bool is_empty = is_empty_shard(input->path);
    if (input->is_own_shard && error.kind != ERROR_NOT_A_CRASH)
        run->overwritten = arena_string(run->arena, error.message);
    if (!is_empty && (input->named || suspect_lost_crash(input->path, &error)))
        batch_add_error(run->batch, input->path, &error, run->arena);
    else if (!input->named)
        string_list_add(&run->batch->skipped, input->path, run->arena);
}

static bool receive_passed_over(struct run *run, struct cursor *result)
{
    cursor_skip(result, 1);
    const char *path = arena_string(run->arena, cursor_string(result));
    const enum error_kind kind = (enum error_kind)cursor_uint(result, 1);
    const char *message = cursor_string(result);
    if (result->failed)
        return false;
    struct error error;
    error_set(&error, kind, "%s", message);
    if (kind == ERROR_NOT_A_CRASH)
        string_list_add(&run->batch->skipped, path, run->arena);
    else
        batch_add_error(run->batch, path, &error, run->arena);
    return true;
}

static void collect_part(void *run, struct bytes part)
{
    struct cursor cursor = cursor_over(part, false);
    while (cursor_left(&cursor) &&
           (part.data[cursor.offset] ? receive_crash : receive_passed_over)(run, &cursor))
        continue;
}

static void collect(void *data, size_t job, struct bytes result, const struct error *failure)
{
    struct run *run = data;
    collect_part(run, result);
    if (failure)
        receive_failure(run, &run->inputs.items[job], failure);
    if (run->request->progress)
        run->request->progress(run->request->data, ++run->inputs_done, run->inputs.count);
}

static bool analyze_inputs(struct run *run, struct error *err)
{
    const struct batch_request *request = run->request;
    const char **names = ARENA_ARRAY(run->arena, const char *, run->inputs.count);
    for (size_t i = 0; i < run->inputs.count; i++)
        names[i] = run->inputs.items[i].path;
    struct pool pool = {
        .workers = request->workers,
        .seconds = request->seconds,
        .job_count = run->inputs.count,
        .names = names,
        .data = run,
        .work = work,
        .finish = finish,
        .collect = collect,
        .outlet = &run->outlet,
        .collect_part = collect_part,
    };
    return (!pool.job_count || pool_run(&pool, err)) &&
           (!request->reports || spool_check(request->reports, err)) &&
           (!request->records || spool_check(request->records, err));
}

static int compare_errors(const void *a, const void *b)
{
    return strcmp(((const struct input_error *)a)->path, ((const struct input_error *)b)->path);
}

static int compare_warnings(const void *left, const void *right)
{
    const struct warning_tally *a = left;
    const struct warning_tally *b = right;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return strcmp(a->warning.message, b->warning.message);
}

static void list_warnings(const struct run *run, struct batch *batch)
{
    batch->warnings = ARENA_ARRAY(run->arena, struct warning_tally, run->warnings.count);
    for (size_t i = 0; i < run->warnings.capacity; i++) {
        const struct warning_tally *tally = run->warnings.slots[i].value;
        if (tally)
            batch->warnings[batch->warning_count++] = *tally;
    }
    SORT(batch->warnings, batch->warning_count, compare_warnings);
}

bool batch_run(const struct batch_request *request, struct arena *arena, struct batch *batch,
               struct error *err)
{
    *batch = (struct batch){.bucket_algorithm = BUCKET_ALGORITHM};
    struct run run = {
        .request = request,
        .analysis = request->analysis,
        .arena = arena,
        .batch = batch,
        .grouping = {.arena = arena},
    };
    for (size_t i = 0; i < request->loss_count; i++)
        *ARENA_PUSH(arena, batch->errors, batch->error_count) = request->losses[i];
    run.analysis.every_crash = true;
    run.analysis.passes_over = send_passed_over;
    run.analysis.skip_source = !request->reports;
    if (!batch_inputs_find(&request->sources, batch, arena, &run.inputs, err) ||
        !analyze_inputs(&run, err))
        return false;
    if (run.overwritten)
        return error_set(err, ERROR_USAGE, "%s; it was not overwritten", run.overwritten);
    list_warnings(&run, batch);
    SORT(batch->errors, batch->error_count, compare_errors);
    grouping_finish(&run.grouping, batch);
    string_list_sort_unique(&batch->skipped);
    return true;
}

struct member *batch_members(const struct batch *batch, struct arena *arena)
{
    struct member *members = ARENA_ARRAY(arena, struct member, batch->crash_count);
    size_t count = 0;
    for (size_t i = 0; i < batch->bucket_count; i++) {
        for (size_t j = 0; j < batch->buckets[i].core_count; j++)
            members[count++] = batch->buckets[i].cores[j];
    }
    members_sort(members, count);
    return members;
}
