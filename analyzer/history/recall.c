#include "history/recall.h"

#include "base/map.h"
#include "model/report_json.h"

struct move {
    struct member member;
    const char *bucket;
    int64_t crash; /* its row */
};

/* Fills `move` if the member belongs in another bucket than `bucket`. */
static bool recall(struct history *history, int64_t run_id, const char *bucket,
                   struct member *member, struct arena *arena, struct move *move)
{
    struct rows row =
        database_query(history,
                       "SELECT c.id, run, name, bucket, site, callers, quality FROM crashes c "
                       "JOIN runs r ON r.id = run JOIN buckets b ON b.id = bucket "
                       "WHERE identity = ? ORDER BY run != ?, run, copy LIMIT 1",
                       "ti", member->identity, run_id);
    if (!rows_next(&row))
        return false;
    if (rows_number(&row, 1) != run_id)
        member->recorded_in = rows_text(&row, 2, arena);
    *move = (struct move){*member, rows_text(&row, 3, arena), rows_number(&row, 0)};
    move->member.site = rows_text(&row, 4, arena);
    move->member.callers = rows_text(&row, 5, arena);
    move->member.quality = quality_named(rows_text(&row, 6, arena));
    return move->bucket && !string_equal(move->bucket, bucket) &&
           (member->recorded_in || member->quality < move->member.quality);
}

static void resample(struct history *history, const struct history_run *run, struct bucket *bucket,
                     struct arena *arena)
{
    struct error err;
    const char *record = run->record_of(run->data, &bucket->cores[0], &err);
    struct bytes json = {(const uint8_t *)record, record ? strlen(record) : 0};
    if (!record || !report_from_json(&json, bucket->cores[0].path, arena, &bucket->sample, &err))
        database_fail(history, &err);
}

static struct bucket *bucket_for(struct history *history, const struct move *move,
                                 struct map *buckets, struct arena *arena)
{
    struct bucket *bucket = map_get_named(buckets, move->bucket);
    if (bucket)
        return bucket;
    struct report sample;
    struct rows row =
        database_query(history, "SELECT record FROM crashes WHERE id = ?", "i", move->crash);
    if (!rows_next(&row) || !rows_report(&row, 0, arena, &sample))
        return NULL;
    bucket = ARENA_NEW(arena, struct bucket);
    *bucket = (struct bucket){.id = move->bucket, .sample = sample};
    map_put_named(buckets, bucket->id, bucket, arena);
    return bucket;
}

void recall_members(struct history *history, const struct history_run *run, int64_t run_id,
                    struct batch *batch, struct arena *arena)
{
    struct move *moves = NULL;
    size_t move_count = 0;
    struct map buckets = {0};
    for (size_t b = 0; b < batch->bucket_count; b++) {
        struct bucket *bucket = &batch->buckets[b];
        struct member *members = bucket->cores;
        size_t count = bucket->core_count;
        bool lost_sample = false;
        bucket->cores = NULL;
        bucket->core_count = 0;
        for (size_t i = 0; i < count; i++) {
            struct move move;
            bool leaves = recall(history, run_id, bucket->id, &members[i], arena, &move);
            if (leaves)
                *ARENA_PUSH(arena, moves, move_count) = move;
            else
                *ARENA_PUSH(arena, bucket->cores, bucket->core_count) = members[i];
            lost_sample |= leaves && i == 0;
        }
        if (bucket->core_count && lost_sample)
            resample(history, run, bucket, arena);
        if (bucket->core_count)
            map_put_named(&buckets, bucket->id, bucket, arena);
    }
    if (move_count == 0)
        return;

    for (size_t i = 0; i < move_count; i++) {
        struct bucket *bucket = bucket_for(history, &moves[i], &buckets, arena);
        if (bucket)
            *ARENA_PUSH(arena, bucket->cores, bucket->core_count) = moves[i].member;
    }
    batch->buckets = ARENA_ARRAY(arena, struct bucket, buckets.count);
    batch->bucket_count = 0;
    for (size_t i = 0; i < buckets.capacity; i++) {
        struct bucket *bucket = buckets.slots[i].value;
        if (!bucket)
            continue;
        members_sort(bucket->cores, bucket->core_count);
        bucket_describe(bucket, arena);
        batch->buckets[batch->bucket_count++] = *bucket;
    }
}
