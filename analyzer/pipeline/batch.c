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

/* What a worker tells of a crash. A text that is not needed arrives empty. */
struct account {
    struct member member;
    struct sample sample;
    const char *bucket, *quality, *only_words, *digest;
    const char *sample_json, *report_json, *record_json;
};

/* A crash is sent as these texts with their NULs, then the code and message of each warning, and
 * an empty text. A member of an archive that gave no crash is sent as an empty text, its path, the
 * kind of error and the message. */
static const char **text_of(struct account *account, size_t index)
{
    struct member *member = &account->member;
    struct sample *sample = &account->sample;
    const char **texts[] = {&account->bucket,      &account->quality,     &account->only_words,
                            &account->digest,      &member->path,         &member->host,
                            &member->identity,     &member->site,         &member->callers,
                            &member->program,      &member->command_line, &member->stack,
                            &member->last_words,   &sample->signature,    &sample->title,
                            &sample->rule,         &sample->function,     &sample->module,
                            &account->sample_json, &account->report_json, &account->record_json};
    return index < COUNT_OF(texts) ? texts[index] : NULL;
}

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
};

/* A bucket's sample is its earliest member. Inputs come in order, so few samples are ever sent. */
static bool could_be_sample(struct run *run, const char *id, const struct member *member)
{
    struct member *earliest = map_entry_named(&run->sampled, id, sizeof *earliest, run->arena);
    if (earliest->path && member_compare(earliest, member) <= 0)
        return false;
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

static const char *json_of(struct report report, struct text *json)
{
    report_to_json(&report, JSON_ONE_LINE, json);
    return text_string(json);
}

static void send_crash(void *data, struct report *report)
{
    struct run *run = data;
    const struct batch_request *request = run->request;
    struct account account = {member_of(report), sample_of(report), report->verdict.bucket.id,
                              .digest = report->verdict.rules_digest};
    account.quality = quality_name(account.member.quality);
    account.only_words = account.member.is_only_words ? "yes" : NULL;
    account.member.stack = request->records ? report_stack_text(report) : NULL;
    SCOPED(text_free) struct text sample = {0}, whole = {0}, record = {0};
    if (could_be_sample(run, account.bucket, &account.member))
        account.sample_json = json_of(excerpt_for_sample(report), &sample);
    if (request->reports)
        account.report_json = json_of(*report, &whole);
    if (request->records)
        account.record_json = json_of(excerpt_for_history(report, request->rules), &record);
    for (size_t i = 0; text_of(&account, i); i++)
        send_text(run->result, *text_of(&account, i));
    for (size_t i = 0; i < report->crash->warning_count; i++) {
        const struct warning *warning = &report->crash->warnings[i];
        send_text(run->result, is_present(warning->code) ? warning->code : "?");
        send_text(run->result, warning->message);
    }
    send_text(run->result, NULL);
    pool_send_part(run->result);
}

static void send_passed_over(void *data, const char *path, const struct error *failure)
{
    struct run *run = data;
    send_text(run->result, NULL);
    send_text(run->result, path);
    text_add_char(run->result, (char)failure->kind);
    send_text(run->result, failure->message);
    pool_send_part(run->result);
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
        struct warning_tally *tally =
            map_entry_named(&run->warnings, message, sizeof *tally, arena);
        if (tally->count++ == 0)
            tally->warning = (struct warning){.code = arena_string(arena, code),
                                              .message = arena_string(arena, message)};
    }
}

static bool receive_crash(struct run *run, struct cursor *result)
{
    struct account account = {0};
    for (size_t i = 0; text_of(&account, i); i++)
        *text_of(&account, i) = cursor_string(result);
    receive_warnings(run, result);
    if (result->failed)
        return false;

    account.member.quality = quality_named(account.quality);
    account.member.is_only_words = is_present(account.only_words);
    account.member.serial = run->crashes_seen++;
    grouping_add(&run->grouping, account.bucket, &account.member, &account.sample,
                 account.sample_json);
    if (!run->batch->rules_digest)
        run->batch->rules_digest = arena_string(run->arena, account.digest);
    if (run->request->reports)
        spool_add(run->request->reports, account.report_json);
    if (run->request->records)
        spool_add(run->request->records, account.record_json);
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
        .collect_part = collect_part,
    };
    return (!pool.job_count || pool_run(&pool, err)) &&
           (!request->reports || spool_check(request->reports, err)) &&
           (!request->records || spool_check(request->records, err));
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
    SORT(batch->errors, batch->error_count, by_first_string);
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
