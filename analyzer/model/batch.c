#include "model/batch.h"

#include <stdlib.h>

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
    if (count)
        qsort(members, count, sizeof *members, compare_members);
}

const char *bucket_title(const struct verdict *verdict)
{
    const struct diagnosis *cause = verdict_cause(verdict);
    return cause ? cause->title : "No rule matched";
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
    if (batch->bucket_count)
        qsort(batch->buckets, batch->bucket_count, sizeof *batch->buckets, compare_rank);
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
