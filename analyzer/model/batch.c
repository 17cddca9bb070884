#include "model/batch.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/map.h"
#include "base/sorted.h"

/* A batch keeps a stack for each bucket, so its parts are short hashes. */
static void add_hash(const char *part, struct text *out, struct arena *arena)
{
    text_format(out, "%.8s", bucket_id_of(part, arena));
}

static void add_frames(const struct thread *thread, size_t end, struct text *out,
                       struct arena *arena)
{
    for (size_t i = thread->fault_frame; i < smaller_of(end, thread->frame_count); i++) {
        const struct frame *frame = &thread->frames[i];
        if (!frame_is_seen(frame) || frame->language || frame->tail_call || frame->asserted)
            continue;
        if (is_present(frame->function))
            add_hash(arena_substring(arena, frame->function, strcspn(frame->function, "<")), out,
                     arena);
        else if (is_present(frame->module))
            add_hash(arena_format(arena, "%s+%" PRIx64, frame->module, frame->start), out, arena);
    }
}

const char *crash_stack_text(const struct crash *crash, size_t end)
{
    enum { OF_A_WAITER = 8, MOST_FRAMES = 64 };
    SCOPED(text_free) struct text text = {0};
    struct string_list parts = {0};
    for (size_t i = 0; i < crash->thread_count; i++) {
        if (!crash->threads[i].waits_for_tid ||
            crash->facts[FACT_DEADLOCK_THREADS].state != VALUE_PRESENT)
            continue;
        text.length = 0;
        add_frames(&crash->threads[i], OF_A_WAITER, &text, crash->arena);
        string_list_add(&parts, text_copy(&text, crash->arena), crash->arena);
    }
    string_list_sort_unique(&parts);
    const char *signal = crash_text(crash, FACT_SIGNAL_NAME);
    const struct thread *thread = crash_thread(crash);
    text.length = 0;
    const char *type = crash_text(crash, FACT_EXCEPTION_TYPE);
    const char *message = /* the release read only those of the runtimes */
        crash_text(crash, FACT_ABORT_SOURCE) ? NULL : crash_text(crash, FACT_ABORT_MESSAGE);
    const char *detail = type || !message ? type : strcasestr(message, "assertion");
    add_hash(arena_format(crash->arena, "%s %s %s\n%s", signal ? signal : "", detail ? detail : "",
                          crash->executable ? path_basename(crash->executable) : "",
                          string_list_join(parts, "\n", crash->arena)),
             &text, crash->arena);
    if (thread)
        add_frames(thread, smaller_of(end, thread->fault_frame + MOST_FRAMES), &text, crash->arena);
    return text_copy(&text, crash->arena);
}

/* Any other key follows from what every release stored, so an old crash that lacks it is another
 * bug, unless it came by the same way too. */
static bool needs_more_than_names(const struct report *report, size_t reach)
{
    const struct crash *crash = report->crash;
    const struct thread *thread = crash_thread(crash);
    for (size_t i = report->verdict.culprit.frame + 1;
         thread && i < smaller_of(reach, thread->frame_count); i++)
        if (thread->frames[i].tail_call)
            return true;
    const struct frame *culprit = report_culprit(report);
    const char *signal = crash_text(crash, FACT_SIGNAL_NAME);
    if (crash->task_count || crash_text(crash, FACT_HEAP_DAMAGE) ||
        report->verdict.bucket.quality != QUALITY_GOOD ||
        (culprit && (culprit->language || culprit->plugin)))
        return true;
    if (string_equal(signal, "SIGSEGV") || string_equal(signal, "SIGBUS") ||
        string_equal(signal, "SIGFPE"))
        return false;
    return !crash_text(crash, FACT_EXCEPTION_TYPE) &&
           !string_starts_with(report->verdict.bucket.signature, "assertion |");
}

static size_t reach_of_key(const struct report *report)
{
    const struct bucket_key *key = &report->verdict.bucket;
    size_t named = 0;
    while (named < key->callers.count &&
           strstr(key->signature,
                  arena_format(report->crash->arena, "| %s |", key->callers.items[named])))
        named++;
    return report->verdict.culprit.found ? report->verdict.culprit.frame + 1 + named : SIZE_MAX;
}

static const char *last_words_of(const struct crash *crash)
{
    static const enum fact_id facts[] = {FACT_PANIC_MESSAGE, FACT_EXCEPTION_TYPE,
                                         FACT_ABORT_MESSAGE};
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (crash_text(crash, facts[i]))
            return crash_text(crash, facts[i]);
    return crash_holds(crash, FACT_TERMINATE_CALLED) ? "terminate" : NULL;
}

const char *report_stack_text(const struct report *report)
{
    enum { MORE_CALLERS = 6 };
    size_t reach = reach_of_key(report);
    if (reach != SIZE_MAX && !needs_more_than_names(report, reach))
        reach += MORE_CALLERS;
    return crash_stack_text(report->crash, reach);
}

struct member member_of(const struct report *report)
{
    const struct crash *crash = report->crash;
    const struct bucket_key *key = &report->verdict.bucket;
    return (struct member){
        .path = crash->path,
        .host = crash->host,
        .identity = crash->identity,
        .site = key->site,
        .callers = string_list_join(key->callers, " < ", crash->arena),
        .program = crash_text(crash, FACT_PROCESS_NAME),
        .last_words = last_words_of(crash),
        .is_only_words = crash->thread_count == 0,
        .command_line = crash->command_line,
        .quality = key->quality,
    };
}

const char *callers_next(const char **callers, struct arena *arena)
{
    const char *first = *callers, *end = strstr(first, " < ");
    *callers = end ? end + strlen(" < ") : NULL;
    return end ? arena_substring(arena, first, (size_t)(end - first)) : first;
}

static int compare_optional(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "");
}

int member_compare(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    int order = compare_optional(a->path, b->path);
    if (order == 0)
        order = compare_optional(a->host, b->host);
    return order ? order : compare_optional(a->identity, b->identity);
}

void members_sort(struct member *members, size_t count)
{
    SORT(members, count, member_compare);
}

static int compare_tallies(const void *left, const void *right)
{
    const struct tally *a = left;
    const struct tally *b = right;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return strcmp(a->label, b->label);
}

/* By the text at that offset in each. */
static struct tally_list tally_members(const struct bucket *bucket, size_t offset,
                                       struct arena *arena)
{
    SCOPED(arena_close) struct arena *scratch = arena_open();
    struct map seen = {0};
    struct tally *tallies = ARENA_ARRAY(scratch, struct tally, bucket->core_count);
    for (size_t i = 0; i < bucket->core_count; i++) {
        const char *label =
            *(const char *const *)(const void *)((const char *)&bucket->cores[i] + offset);
        if (!label)
            continue;
        struct tally *tally = map_get_named(&seen, label);
        if (!tally) {
            tally = &tallies[seen.count];
            tally->label = label;
            map_put_named(&seen, label, tally, scratch);
        }
        tally->count++;
    }
    SORT(tallies, seen.count, compare_tallies);
    return (struct tally_list){arena_copy(arena, tallies, seen.count * sizeof *tallies),
                               seen.count};
}

void bucket_describe(struct bucket *bucket, struct arena *arena)
{
    bucket->signature = bucket->sample.signature;
    bucket->rule = bucket->sample.rule;
    bucket->title = bucket->sample.title;
    bucket->sites = tally_members(bucket, offsetof(struct member, site), arena);
    bucket->paths = tally_members(bucket, offsetof(struct member, callers), arena);
    bucket->programs = tally_members(bucket, offsetof(struct member, program), arena);
    bucket->command_lines = tally_members(bucket, offsetof(struct member, command_line), arena);
    bucket->quality = QUALITY_GOOD;
    for (size_t i = 0; i < bucket->core_count; i++) {
        if (bucket->cores[i].quality < bucket->quality)
            bucket->quality = bucket->cores[i].quality;
    }
}

size_t bucket_old_count(const struct bucket *bucket)
{
    size_t count = 0;
    for (size_t i = 0; i < bucket->core_count; i++)
        count += bucket->cores[i].recorded_in != NULL;
    return count;
}

bool bucket_trips(const struct bucket *bucket, enum gate gate)
{
    if (gate == GATE_NONE || bucket->status == BUCKET_IGNORED)
        return false;
    if (gate == GATE_ANY)
        return bucket_old_count(bucket) < bucket->core_count;
    /* Whoever marked a weak bucket saw one crash of it, and the next may be another bug. */
    if (gate == GATE_NEW || (bucket->is_marked && bucket->quality == QUALITY_WEAK))
        return bucket_is_news(bucket);
    return !bucket->is_marked;
}

bool bucket_is_news(const struct bucket *bucket)
{
    return bucket->status == BUCKET_NEW || bucket->status == BUCKET_REGRESSED;
}

static int compare_rank(const void *left, const void *right)
{
    const struct bucket *a = left;
    const struct bucket *b = right;
    if (a->status != b->status)
        return a->status < b->status ? -1 : 1;
    if (a->core_count != b->core_count)
        return a->core_count > b->core_count ? -1 : 1;
    return strcmp(a->id, b->id);
}

void batch_rank(struct batch *batch)
{
    SORT(batch->buckets, batch->bucket_count, compare_rank);
}

const char *bucket_status_name(enum bucket_status status)
{
    static const char *const names[] = {
        [BUCKET_NEW] = "new",
        [BUCKET_REGRESSED] = "regressed",
        [BUCKET_KNOWN] = "known",
        [BUCKET_IGNORED] = "ignored",
    };
    return names[status];
}
