#include "history/changes.h"

#include "base/map.h"
#include "history/decisions.h"
#include "history/rebucket.h"

enum { RUNS_REPORTED = 60, CRASHES_COMPARED = 2000, MOST_NAMED = 5 };

/* Those whose stack begins with the parameter. */
#define OLD_CRASHES "stack >= ?1 AND stack < ?1 || char(1114111) "

static void link_member(struct history *history, const struct member *member, struct bucket *bucket,
                        struct arena *arena)
{
    /* A bucket that the history has already gains only crashes that are in it. */
    struct rows rows =
        database_query(history,
                       "SELECT id, bucket, old_signature FROM crashes WHERE " OLD_CRASHES
                       "AND (bucket = ?2 OR ?2 NOT IN (SELECT id FROM buckets))",
                       "tt", member->stack, bucket->id);
    while (rows_next(&rows)) {
        bucket->renamed_from =
            bucket->renamed_from ? bucket->renamed_from : rows_text(&rows, 2, arena);
        const char *source = rows_text(&rows, 1, arena);
        database_change(history,
                        "INSERT INTO links VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET "
                        "signature = ?3, stays = 1 WHERE ?4",
                        "itti", rows_number(&rows, 0), source, bucket->signature,
                        (int64_t)string_equal(source, bucket->id));
    }
}

void changes_link_old_crashes(struct history *history, struct batch *batch, struct arena *arena)
{
    if (!database_number(history, "SELECT 1 FROM crashes WHERE stack NOTNULL LIMIT 1", ""))
        return;
    database_script(history, "CREATE TEMP TABLE links (crash INTEGER PRIMARY KEY, source TEXT, "
                             "signature TEXT, stays INTEGER)");
    for (size_t b = 0; b < batch->bucket_count; b++) {
        struct bucket *bucket = &batch->buckets[b];
        struct map tried = {0};
        for (size_t i = 0;
             i < bucket->core_count && !string_ends_with(bucket->signature, "uncertain stack");
             i++) {
            const struct member *member = &bucket->cores[i];
            if (member->stack && map_mark_named(&tried, member->stack, arena))
                link_member(history, member, bucket, arena);
        }
    }
    rebucket_choose(history, "");
    database_script(history,
                    "INSERT OR IGNORE INTO chosen SELECT source FROM links WHERE NOT stays;"
                    "UPDATE crashes SET stack = NULL, linked = (SELECT signature FROM links WHERE "
                    "crash = id AND NOT stays) "
                    "WHERE id IN (SELECT crash FROM links); DELETE FROM links");
    rebucket_chosen(history, arena, &(struct rebucketing){.applied = true});
}

struct window {
    struct history *history;
    struct arena *arena;
    int64_t ids[RUNS_REPORTED]; /* of the runs up to this one */
    struct string_list names;
};

static void read_runs(struct window *window, int64_t run_id)
{
    struct rows rows = database_query(window->history,
                                      "SELECT * FROM (SELECT id, name FROM runs WHERE id <= ? "
                                      "ORDER BY id DESC LIMIT ?) ORDER BY id",
                                      "ii", run_id, (int64_t)RUNS_REPORTED);
    while (rows_next(&rows)) {
        window->ids[window->names.count] = rows_number(&rows, 0);
        const char *name = rows_text(&rows, 1, window->arena);
        string_list_add(&window->names, name ? name : "?", window->arena);
    }
}

static void read_counts(const struct window *window, const char *bucket, uint64_t *counts)
{
    struct rows rows = database_query(
        window->history,
        "SELECT run, count FROM sightings WHERE bucket = ? AND run >= ? ORDER BY run", "ti", bucket,
        window->ids[0]);
    for (size_t at = 0; rows_next(&rows);) {
        int64_t run = rows_number(&rows, 0);
        while (at < window->names.count && window->ids[at] < run)
            at++;
        if (at < window->names.count && window->ids[at] == run)
            counts[at] = (uint64_t)rows_number(&rows, 1);
    }
}

static void read_past(const struct window *window, struct bucket *bucket)
{
    struct rows rows = database_query(
        window->history,
        "SELECT (SELECT name FROM runs WHERE id = "
        "(SELECT min(run) FROM sightings WHERE bucket = ?1)), "
        "(SELECT name FROM runs WHERE id = (SELECT max(run) FROM sightings WHERE bucket = ?1))",
        "t", bucket->id);
    while (rows_next(&rows)) {
        bucket->first_seen = rows_text(&rows, 0, window->arena);
        bucket->last_seen = rows_text(&rows, 1, window->arena);
    }
    bucket->counts = ARENA_ARRAY(window->arena, uint64_t, window->names.count);
    read_counts(window, bucket->id, bucket->counts);
    if (bucket->status == BUCKET_KNOWN && bucket_old_count(bucket) == 0)
        bucket->trend = trend_of(bucket->counts, window->names.count);
}

/* An address in a stripped binary is new in every build, so only places with names count. */
static void add_if_new(const char *place, const struct map *seen, struct string_list *news,
                       struct arena *arena)
{
    if (!strstr(place, "0x") && !map_get_named(seen, place) && news->count < MOST_NAMED &&
        !string_list_has(*news, place))
        string_list_add(news, arena_string(arena, place), arena);
}

static void find_new_places(const struct window *window, int64_t run_id, struct bucket *bucket)
{
    SCOPED(arena_close) struct arena *scratch = arena_open();
    struct map seen = {0};
    struct rows rows = database_query(window->history,
                                      "SELECT DISTINCT * FROM (SELECT site, callers FROM crashes "
                                      "WHERE bucket = ? AND run < ? ORDER BY run DESC LIMIT ?)",
                                      "tii", bucket->id, run_id, (int64_t)CRASHES_COMPARED);
    while (rows_next(&rows)) {
        const char *site = rows_text(&rows, 0, scratch), *callers = rows_text(&rows, 1, scratch);
        map_put_named(&seen, site ? site : "", bucket, scratch);
        map_put_named(&seen, callers ? caller_outside(bucket->signature, callers, scratch) : "",
                      bucket, scratch);
    }
    for (size_t i = 0; seen.count && i < bucket->sites.count; i++)
        add_if_new(bucket->sites.items[i].label, &seen, &bucket->new_sites, window->arena);
    for (size_t i = 0; seen.count && i < bucket->paths.count; i++) {
        const char *caller =
            caller_outside(bucket->signature, bucket->paths.items[i].label, scratch);
        if (!string_equal(caller, "?"))
            add_if_new(caller, &seen, &bucket->new_callers, window->arena);
    }
}

static void find_quiet(const struct window *window, struct batch *batch)
{
    const size_t runs = window->names.count;
    struct rows rows = database_query(
        window->history,
        "SELECT id, signature FROM buckets WHERE mark = 'open' AND "
        "(SELECT max(run) FROM sightings WHERE bucket = id) BETWEEN ? AND ? - 1 ORDER BY id",
        "ii", window->ids[0], window->ids[runs - 1]);
    while (rows_next(&rows)) {
        uint64_t counts[RUNS_REPORTED] = {0};
        const char *id = rows_text(&rows, 0, window->arena);
        read_counts(window, id, counts);
        const struct trend trend = trend_of(counts, runs);
        if (trend.kind == TREND_QUIET)
            *ARENA_PUSH(window->arena, batch->quiet, batch->quiet_count) = (struct quiet_bucket){
                id, rows_text(&rows, 1, window->arena),
                window->names.items[runs - 1 - trend.silent_runs], trend.silent_runs};
    }
}

void changes_find(struct history *history, int64_t run_id, struct batch *batch, struct arena *arena)
{
    struct window window = {history, .arena = arena};
    read_runs(&window, run_id);
    batch->runs = window.names;
    for (size_t i = 0; i < batch->bucket_count; i++) {
        struct bucket *bucket = &batch->buckets[i];
        read_past(&window, bucket);
        if (string_equal(bucket->renamed_from, bucket->signature))
            bucket->renamed_from = NULL;
        if (bucket->status == BUCKET_KNOWN && !bucket->renamed_from)
            find_new_places(&window, run_id, bucket);
    }
    if (window.names.count)
        find_quiet(&window, batch);
}
