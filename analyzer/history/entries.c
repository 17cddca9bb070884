/* Lists, shows and marks the buckets of a history. */
#include "base/map.h"
#include "history/database.h"

/* A bucket is new or regressed until a later run is recorded. */
#define SELECT_ENTRIES(condition)                                                                  \
    "SELECT b.id, signature, quality, rule, title, mark, "                                         \
    "CASE WHEN mark != 'open' THEN mark "                                                          \
    "WHEN latest = (SELECT max(id) FROM runs) THEN s.status ELSE 'known' END AS standing, "        \
    "note, ticket, marked_at, total, "                                                             \
    "(SELECT name FROM runs WHERE id = earliest), (SELECT name FROM runs WHERE id = latest) "      \
    "FROM (SELECT bucket AS seen, sum(count) AS total, min(run) AS earliest, max(run) AS latest "  \
    "FROM sightings " condition " GROUP BY bucket) "                                               \
    "JOIN buckets b ON b.id = seen JOIN sightings s ON s.bucket = seen AND s.run = latest "        \
    "ORDER BY instr('new regressed known fixed ignored', standing), latest DESC, total DESC, b.id"

/* Only a file that something else has changed lacks these. */
static const char *required_text(const struct rows *row, int column, struct arena *arena)
{
    const char *text = rows_text(row, column, arena);
    return text ? text : "";
}

static struct history_entry read_entry(const struct rows *row, struct arena *arena)
{
    return (struct history_entry){
        .id = required_text(row, 0, arena),
        .signature = required_text(row, 1, arena),
        .quality = required_text(row, 2, arena),
        .rule = rows_text(row, 3, arena),
        .title = required_text(row, 4, arena),
        .mark = required_text(row, 5, arena),
        .status = required_text(row, 6, arena),
        .note = rows_text(row, 7, arena),
        .ticket = rows_text(row, 8, arena),
        .marked_at = rows_text(row, 9, arena),
        .count = (uint64_t)rows_number(row, 10),
        .first_seen = required_text(row, 11, arena),
        .last_seen = required_text(row, 12, arena),
    };
}

static struct tally_list read_tallies(struct rows rows, struct arena *arena)
{
    struct tally_list list = {0};
    while (rows_next(&rows))
        *ARENA_PUSH(arena, list.items, list.count) =
            (struct tally){required_text(&rows, 0, arena), (uint64_t)rows_number(&rows, 1)};
    return list;
}

static void read_counts(struct history *history, struct history_listing *listing,
                        struct arena *arena)
{
    struct map positions = {0};
    struct rows rows = database_query(history, "SELECT id FROM runs ORDER BY id", "");
    for (size_t i = 0; rows_next(&rows) && i < listing->runs.count; i++)
        map_put(&positions, (uint64_t)rows_number(&rows, 0), &listing->runs.items[i], arena);
    for (size_t i = 0; i < listing->entry_count; i++) {
        struct history_entry *entry = &listing->entries[i];
        entry->counts = ARENA_ARRAY(arena, uint64_t, listing->runs.count);
        rows = database_query(history, "SELECT run, count FROM sightings WHERE bucket = ?", "t",
                              entry->id);
        while (rows_next(&rows)) {
            const struct tally *run = map_get(&positions, (uint64_t)rows_number(&rows, 0));
            if (run)
                entry->counts[run - listing->runs.items] = (uint64_t)rows_number(&rows, 1);
        }
        if (string_equal(entry->mark, "open"))
            entry->trend = trend_of(entry->counts, listing->runs.count);
    }
}

static void read_sample(struct history *history, struct history_entry *entry, struct arena *arena)
{
    SCOPED(arena_close) struct arena *scratch = arena_open();
    struct rows row = database_query(
        history, "SELECT record FROM crashes WHERE bucket = ? ORDER BY run DESC LIMIT 1", "t",
        entry->id);
    struct report report = {.crash = crash_new(scratch)};
    while (rows_next(&row))
        if (!rows_report(&row, 0, scratch, &report))
            return;
    entry->latest = sample_keep(&report, arena);
    entry->latest.signature = entry->signature;
}

bool history_list(struct history *history, bool with_samples, struct arena *arena,
                  struct history_listing *listing, struct error *err)
{
    *listing = (struct history_listing){0};
    database_begin(history, false);
    struct rows rows = database_query(history, SELECT_ENTRIES(""), "");
    while (rows_next(&rows))
        *ARENA_PUSH(arena, listing->entries, listing->entry_count) = read_entry(&rows, arena);
    rows = database_query(history,
                          "SELECT name, (SELECT count(*) FROM crashes WHERE run = runs.id) "
                          "FROM runs ORDER BY id",
                          "");
    listing->runs = read_tallies(rows, arena);
    read_counts(history, listing, arena);
    for (size_t i = 0; with_samples && i < listing->entry_count; i++)
        read_sample(history, &listing->entries[i], arena);
    return database_end(history, true, err);
}

const char *entries_whole_id(struct history *history, const char *prefix, struct arena *arena)
{
    struct rows rows = database_query(history,
                                      "SELECT id FROM buckets WHERE ?1 != '' AND "
                                      "substr(id, 1, length(?1)) = lower(?1) ORDER BY id LIMIT 4",
                                      "t", prefix);
    struct string_list ids = {0};
    while (rows_next(&rows))
        string_list_add(&ids, required_text(&rows, 0, arena), arena);
    if (ids.count == 0 && database_number(history, "PRAGMA user_version", "") > 1) {
        rows = database_query(history,
                              "SELECT DISTINCT bucket FROM former_ids JOIN buckets ON id = bucket "
                              "WHERE ?1 != '' AND substr(former, 1, length(?1)) = lower(?1) "
                              "ORDER BY 1 LIMIT 4",
                              "t", prefix);
        while (rows_next(&rows))
            string_list_add(&ids, required_text(&rows, 0, arena), arena);
    }
    if (ids.count == 1)
        return ids.items[0];

    struct error err;
    if (ids.count == 0)
        error_set(&err, ERROR_USAGE, "%s has no bucket '%s'; `corewise history list` shows them",
                  database_path(history), prefix);
    else
        error_set(&err, ERROR_USAGE, "'%s' stands for several buckets, such as %s", prefix,
                  string_list_join(ids, ", ", arena));
    database_fail(history, &err);
    return NULL;
}

static void read_one(struct history *history, const char *id, struct arena *arena,
                     struct history_entry *entry)
{
    struct rows row = database_query(history, SELECT_ENTRIES("WHERE bucket = ?"), "t", id);
    if (rows_next(&row)) {
        *entry = read_entry(&row, arena);
        return;
    }
    struct error err;
    error_set(&err, ERROR_OUTPUT, "%s: the history is corrupt: no run has that bucket",
              database_path(history));
    database_fail(history, &err);
}

static void read_tallies_of(struct history *history, const char *id, struct arena *arena,
                            struct history_entry *entry)
{
    static const char runs[] = "SELECT name, count FROM sightings JOIN runs ON id = run "
                               "WHERE bucket = ? ORDER BY run";
    static const char sites[] = "SELECT site, count(*) FROM crashes "
                                "WHERE bucket = ? AND site != '' GROUP BY 1 ORDER BY 2 DESC, 1";
    static const char paths[] = "SELECT callers, count(*) FROM crashes "
                                "WHERE bucket = ? AND callers != '' GROUP BY 1 ORDER BY 2 DESC, 1";
    entry->runs = read_tallies(database_query(history, runs, "t", id), arena);
    entry->sites = read_tallies(database_query(history, sites, "t", id), arena);
    entry->paths = read_tallies(database_query(history, paths, "t", id), arena);
}

static void read_latest_crashes(struct history *history, const char *id, struct arena *arena,
                                struct history_entry *entry)
{
    struct rows rows = database_query(history,
                                      "SELECT path, host, record FROM crashes WHERE bucket = ?1 "
                                      "AND run = (SELECT max(run) FROM crashes WHERE bucket = ?1) "
                                      "ORDER BY id",
                                      "t", id);
    while (rows_next(&rows)) {
        if (entry->core_count == 0)
            rows_report(&rows, 2, arena, &entry->sample);
        *ARENA_PUSH(arena, entry->cores, entry->core_count) = (struct member){
            .path = required_text(&rows, 0, arena),
            .host = rows_text(&rows, 1, arena),
        };
    }
}

bool history_show(struct history *history, const char *id, struct arena *arena,
                  struct history_entry *entry, struct error *err)
{
    *entry = (struct history_entry){0};
    database_begin(history, false);
    id = entries_whole_id(history, id, arena);
    read_one(history, id, arena, entry);
    read_tallies_of(history, id, arena, entry);
    read_latest_crashes(history, id, arena, entry);
    entry->sample.verdict.bucket.id = entry->id;
    entry->sample.verdict.bucket.signature = entry->signature;
    if (database_number(history, "PRAGMA user_version", "") > 1) {
        struct rows rows =
            database_query(history, "SELECT former FROM former_ids WHERE bucket = ?", "t", id);
        while (rows_next(&rows))
            string_list_add(&entry->former_ids, required_text(&rows, 0, arena), arena);
    }
    return database_end(history, true, err);
}

bool history_mark(struct history *history, const char *id, const struct history_mark *mark,
                  struct arena *arena, struct history_entry *entry, struct error *err)
{
    database_begin(history, true);
    id = entries_whole_id(history, id, arena);
    database_change(history,
                    "UPDATE buckets SET mark = ?, note = nullif(coalesce(?, note), ''), "
                    "ticket = nullif(coalesce(?, ticket), ''), "
                    "marked_at = strftime('%Y-%m-%dT%H:%M:%SZ', 'now'), "
                    "mark_order = (SELECT coalesce(max(mark_order), 0) + 1 FROM buckets), "
                    "marked_after = (SELECT max(id) FROM runs) WHERE id = ?",
                    "tttt", mark->mark, mark->note, mark->ticket, id);
    read_one(history, id, arena, entry);
    return database_end(history, true, err);
}
