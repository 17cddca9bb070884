#include "model/batch.h"

#include <stdlib.h>

#include "base/map.h"
#include "base/sorted.h"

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
        .quality = key->quality,
    };
}

static int compare_optional(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "");
}

int member_compare(const struct member *a, const struct member *b)
{
    int order = compare_optional(a->path, b->path);
    if (order == 0)
        order = compare_optional(a->host, b->host);
    return order ? order : compare_optional(a->identity, b->identity);
}

static int compare_members(const void *a, const void *b)
{
    return member_compare(a, b);
}

void members_sort(struct member *members, size_t count)
{
    SORT(members, count, compare_members);
}

const char *bucket_title(const struct verdict *verdict)
{
    const struct diagnosis *cause = verdict_cause(verdict);
    return cause ? cause->title : "No rule matched";
}

static int compare_tallies(const void *left, const void *right)
{
    const struct tally *a = left;
    const struct tally *b = right;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return strcmp(a->label, b->label);
}

/* By their callers, or else by their sites. */
static struct tally_list tally_members(const struct bucket *bucket, bool by_callers,
                                       struct arena *arena)
{
    SCOPED(arena_close) struct arena *scratch = arena_open();
    struct map seen = {0};
    struct tally *tallies = ARENA_ARRAY(scratch, struct tally, bucket->core_count);
    for (size_t i = 0; i < bucket->core_count; i++) {
        const char *label = by_callers ? bucket->cores[i].callers : bucket->cores[i].site;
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
    const struct verdict *verdict = &bucket->sample.verdict;
    const struct diagnosis *cause = verdict_cause(verdict);
    bucket->signature = verdict->bucket.signature;
    bucket->rule = cause ? cause->rule : NULL;
    bucket->title = bucket_title(verdict);
    bucket->sites = tally_members(bucket, false, arena);
    bucket->paths = tally_members(bucket, true, arena);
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
