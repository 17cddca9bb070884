#include "history/recall.h"

#include "base/map.h"
#include "history/decisions.h"
#include "model/report_json.h"

struct move {
    struct member member;
    const char *bucket, *signature;
    int64_t crash; /* its row; 0 where a decision moves it */
};

/* Fills `move` if the member belongs in another bucket than `bucket`. */
static bool recall(struct history *history, int64_t run_id, const char *bucket,
                   struct member *member, struct arena *arena, struct move *move)
{
    struct rows row = database_query(
        history,
        "SELECT c.id, run, name, bucket, site, callers, quality, signature FROM crashes c "
        "JOIN runs r ON r.id = run JOIN buckets b ON b.id = bucket "
        "WHERE identity = ? ORDER BY run != ?, run, copy LIMIT 1",
        "ti", member->identity, run_id);
    if (!rows_next(&row))
        return false;
    if (rows_number(&row, 1) != run_id)
        member->recorded_in = rows_text(&row, 2, arena);
    *move = (struct move){*member, rows_text(&row, 3, arena), rows_text(&row, 7, arena),
                          rows_number(&row, 0)};
    move->member.site = rows_text(&row, 4, arena);
    move->member.callers = rows_text(&row, 5, arena);
    move->member.quality = quality_named(rows_text(&row, 6, arena));
    return move->bucket && !string_equal(move->bucket, bucket) &&
           (member->recorded_in || member->quality < move->member.quality);
}

/* From the history's row `crash`, or with 0 from this run's record. */
static struct sample sample_from(struct history *history, const struct history_run *run,
                                 const struct member *member, int64_t crash, const char *signature,
                                 struct arena *arena)
{
    SCOPED(arena_close) struct arena *scratch = arena_open();
    struct report report;
    bool is_read;
    if (crash) {
        struct rows row =
            database_query(history, "SELECT record FROM crashes WHERE id = ?", "i", crash);
        is_read = rows_next(&row) && rows_report(&row, 0, scratch, &report);
    } else {
        struct error err;
        const char *record = run->record_of(run->data, member, &err);
        struct bytes json = {(const uint8_t *)record, record ? strlen(record) : 0};
        is_read = record && report_from_json(&json, member->path, scratch, &report, &err);
        if (!is_read)
            database_fail(history, &err);
    }
    struct sample sample = is_read ? sample_keep(&report, arena) : (struct sample){0};
    sample.signature = signature;
    return sample;
}

static struct bucket *bucket_for(struct history *history, const struct history_run *run,
                                 const struct move *move, struct map *buckets, struct arena *arena)
{
    struct bucket *bucket = map_get_named(buckets, move->bucket);
    if (bucket)
        return bucket;
    bucket = ARENA_NEW(arena, struct bucket);
    *bucket = (struct bucket){
        .id = move->bucket,
        .sample = sample_from(history, run, &move->member, move->crash, move->signature, arena)};
    map_put_named(buckets, bucket->id, bucket, arena);
    return bucket;
}

static bool leaves_bucket(struct history *history, int64_t run_id, const struct bucket *bucket,
                          struct member *member, struct arena *arena, struct move *move)
{
    const char *signature = decided_signature(history, bucket->signature, member, arena);
    const char *id = signature == bucket->signature ? bucket->id : bucket_id_of(signature, arena);
    if (recall(history, run_id, id, member, arena, move))
        return !string_equal(move->bucket, bucket->id);
    *move = (struct move){*member, id, signature, 0};
    return id != bucket->id;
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
            bool leaves = leaves_bucket(history, run_id, bucket, &members[i], arena, &move);
            if (leaves)
                *ARENA_PUSH(arena, moves, move_count) = move;
            else
                *ARENA_PUSH(arena, bucket->cores, bucket->core_count) = members[i];
            lost_sample |= leaves && i == 0;
        }
        if (bucket->core_count && lost_sample)
            bucket->sample = sample_from(history, run, bucket->cores, 0, bucket->signature, arena);
        if (bucket->core_count)
            map_put_named(&buckets, bucket->id, bucket, arena);
    }
    if (move_count == 0)
        return;

    for (size_t i = 0; i < move_count; i++) {
        struct bucket *bucket = bucket_for(history, run, &moves[i], &buckets, arena);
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
