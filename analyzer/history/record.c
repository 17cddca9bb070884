/* Adds a batch to a run, and decides which of its buckets are new or have come back. */
#include <time.h>

#include "base/map.h"
#include "history/changes.h"
#include "history/recall.h"

struct recorder {
    struct history *history;
    const struct history_run *run;
    struct arena *arena;
    int64_t run_id;
    struct map copies; /* by identity, how many members have had it */
};

static int64_t run_named(struct history *history, const char *name)
{
    return database_number(history, "SELECT id FROM runs WHERE name = ?", "t", name);
}

/* Two runs without a name are two runs, even within one second. */
static const char *unused_name(struct history *history, const char *now, struct arena *arena)
{
    const char *name = now;
    for (unsigned n = 2; run_named(history, name); n++)
        name = arena_format(arena, "%s-%u", now, n);
    return name;
}

static void join_run(struct recorder *recorder, struct batch *batch)
{
    struct history *history = recorder->history;
    char now[sizeof "2000-01-01T00:00:00Z"] = "";
    time_t seconds = time(NULL);
    struct tm parts;
    if (gmtime_r(&seconds, &parts))
        strftime(now, sizeof now, "%Y-%m-%dT%H:%M:%SZ", &parts);

    const char *name = recorder->run->name;
    batch->run =
        arena_string(recorder->arena, name ? name : unused_name(history, now, recorder->arena));
    database_change(history,
                    "INSERT OR IGNORE INTO runs (name, started_at, bucket_algorithm) "
                    "VALUES (?, ?, ?)",
                    "tti", batch->run, now, (int64_t)batch->bucket_algorithm);
    recorder->run_id = run_named(history, batch->run);
}

/* Copies that one job was given all count, as they do in its report. A retry, or another job that
 * is given the same crashes under any names, numbers them alike and so adds nothing. */
static int64_t next_copy(struct recorder *recorder, const char *identity)
{
    int64_t *copies = map_get_named(&recorder->copies, identity);
    if (!copies) {
        copies = ARENA_NEW(recorder->arena, int64_t);
        map_put_named(&recorder->copies, identity, copies, recorder->arena);
    }
    return ++*copies;
}

/* A retry with better rules or binaries moves a crash out of the bucket that it was first given. */
static void withdraw_from_other_bucket(struct recorder *recorder, const char *identity,
                                       int64_t copy, const char *bucket)
{
    struct history *history = recorder->history;
    struct rows row = database_query(history,
                                     "DELETE FROM crashes WHERE run = ? AND identity = ? "
                                     "AND copy = ? AND bucket != ? RETURNING bucket",
                                     "itit", recorder->run_id, identity, copy, bucket);
    const char *old = NULL;
    while (rows_next(&row))
        old = rows_text(&row, 0, recorder->arena);
    if (!old)
        return;
    database_change(history, "UPDATE sightings SET count = count - 1 WHERE bucket = ? AND run = ?",
                    "ti", old, recorder->run_id);
    database_change(history,
                    "UPDATE buckets SET mark = 'fixed', marked_after = ?2 "
                    "WHERE id = ?1 AND marked_after ISNULL AND (SELECT count = 0 AND "
                    "status = 'regressed' FROM sightings WHERE bucket = ?1 AND run = ?2)",
                    "ti", old, recorder->run_id);
    /* A bucket that someone has marked stays, with a sighting of no crashes if it has no other. */
    database_change(history,
                    "DELETE FROM sightings WHERE bucket = ?1 AND count = 0 AND ("
                    "(SELECT mark_order ISNULL FROM buckets WHERE id = ?1) OR "
                    "EXISTS (SELECT 1 FROM crashes WHERE bucket = ?1))",
                    "t", old);
    database_change(history,
                    "DELETE FROM buckets WHERE id = ?1 "
                    "AND NOT EXISTS (SELECT 1 FROM sightings WHERE bucket = ?1)",
                    "t", old);
}

/* Returns 1 if the run did not have it yet, or else 0. */
static int64_t add_crash(struct recorder *recorder, const char *bucket, const struct member *member)
{
    struct error err;
    const char *record = recorder->run->record_of(recorder->run->data, member, &err);
    if (!record)
        database_fail(recorder->history, &err);
    const char *identity = member->identity ? member->identity : member->path;
    int64_t copy = next_copy(recorder, identity);
    withdraw_from_other_bucket(recorder, identity, copy, bucket);
    return database_change(recorder->history,
                           "INSERT OR IGNORE INTO crashes "
                           "(run, identity, copy, bucket, path, host, site, callers, record) "
                           "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                           "ititttttr", recorder->run_id, identity, copy, bucket, member->path,
                           member->host, member->site, member->callers, record);
}

static enum bucket_status status_named(const char *name)
{
    if (string_equal(name, bucket_status_name(BUCKET_NEW)))
        return BUCKET_NEW;
    return string_equal(name, bucket_status_name(BUCKET_REGRESSED)) ? BUCKET_REGRESSED
                                                                    : BUCKET_KNOWN;
}

/* `earlier` is the status that another job of this run gave it. */
static enum bucket_status status_of(const struct bucket *bucket, bool was_seen, const char *earlier)
{
    if (bucket->renamed_from)
        return status_named(earlier);
    enum bucket_status status = was_seen ? status_named(earlier) : BUCKET_NEW;
    /* Unlike bugs share a weak bucket, so that it was seen before says nothing of this crash. */
    return status == BUCKET_KNOWN && bucket->quality == QUALITY_WEAK ? BUCKET_NEW : status;
}

static void add_sighting(const struct recorder *recorder, const struct bucket *bucket,
                         int64_t added, bool reopens)
{
    database_change(recorder->history,
                    "INSERT INTO buckets (id, signature, quality, rule, title) "
                    "VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (id) DO UPDATE "
                    "SET quality = ?3, rule = ?4, title = ?5, mark = iif(?6, 'open', mark), "
                    "marked_after = iif(?6, NULL, marked_after)",
                    "ttttti", bucket->id, bucket->signature, quality_name(bucket->quality),
                    bucket->rule, bucket->title, (int64_t)reopens);
    database_change(recorder->history,
                    "INSERT INTO sightings VALUES (?1, ?2, ?3, ?4) ON CONFLICT (bucket, run) "
                    "DO UPDATE SET count = count + ?3, status = ?4",
                    "tiit", bucket->id, recorder->run_id, added,
                    bucket_status_name(bucket->status));
}

static void add_bucket(struct recorder *recorder, struct bucket *bucket)
{
    struct arena *arena = recorder->arena;
    int64_t added = 0;
    for (size_t i = 0; i < bucket->core_count; i++) {
        if (!bucket->cores[i].recorded_in)
            added += add_crash(recorder, bucket->id, &bucket->cores[i]);
    }

    const char *mark = NULL;
    const char *earlier = NULL;
    struct rows row = database_query(
        recorder->history,
        "SELECT mark, status, note, ticket, marked_after NOTNULL FROM buckets LEFT JOIN "
        "sightings ON bucket = id AND run = ? WHERE id = ?",
        "it", recorder->run_id, bucket->id);
    while (rows_next(&row)) {
        mark = rows_text(&row, 0, arena);
        earlier = rows_text(&row, 1, arena);
        bucket->note = rows_text(&row, 2, arena);
        bucket->ticket = rows_text(&row, 3, arena);
        bucket->is_marked = rows_number(&row, 4);
    }
    bucket->status = BUCKET_KNOWN;
    if (bucket_old_count(bucket) < bucket->core_count) {
        bool reopens = string_equal(mark, "fixed") && (added || !earlier);
        bucket->status = reopens ? BUCKET_REGRESSED : status_of(bucket, mark != NULL, earlier);
        bucket->is_marked &= !reopens;
        add_sighting(recorder, bucket, added, reopens);
    }
    if (string_equal(mark, "ignored"))
        bucket->status = BUCKET_IGNORED;
}

bool history_record(struct history *history, const struct history_run *run, struct batch *batch,
                    struct arena *arena, struct error *err)
{
    struct recorder recorder = {.history = history, .run = run, .arena = arena};
    database_begin(history, true);
    schema_upgrade(history);
    join_run(&recorder, batch);
    recall_members(history, run, recorder.run_id, batch, arena);
    changes_link_old_crashes(history, batch, arena);
    for (size_t i = 0; i < batch->bucket_count; i++)
        add_bucket(&recorder, &batch->buckets[i]);
    changes_find(history, recorder.run_id, batch, arena);
    batch_rank(batch);
    return database_end(history, true, err);
}
