/* Buckets the stored crashes anew. The result is worked out in temporary tables, so that a preview
 * writes nothing to the history, and is then copied over the old one. */
#include "history/rebucket.h"

#include "history/decisions.h"
#include "model/report_json.h"

static const char temporary_tables[] =
    /* `record` is NULL where the verdict is as it was. */
    "CREATE TEMP TABLE judged (crash INTEGER PRIMARY KEY, run INTEGER, source TEXT, target TEXT, "
    "site TEXT, callers TEXT, record BLOB);"
    "CREATE TEMP TABLE unlinked (crash INTEGER PRIMARY KEY, stack TEXT, signature TEXT);"
    "CREATE TEMP TABLE targets (id TEXT PRIMARY KEY, signature TEXT, quality TEXT, rule TEXT, "
    "title TEXT, mark TEXT DEFAULT 'open', note TEXT, ticket TEXT, marked_at TEXT, "
    "mark_order INTEGER, marked_after INTEGER);";

/* Each part of a split keeps its source's mark. In a merge the latest mark wins and all notes and
 * tickets are kept; but a bug is not fixed if one of its parts was seen in a run after that mark.
 */
static const char carry_marks[] =
    "CREATE TEMP TABLE moves AS "
    "SELECT source, target, count(*) AS count, max(run) AS latest FROM judged GROUP BY 1, 2;"
    "CREATE INDEX temp.moves_by_source ON moves (source);"
    "CREATE INDEX temp.moves_by_target ON moves (target);"
    "CREATE TEMP VIEW marked AS SELECT target, buckets.* FROM moves JOIN buckets ON id = source "
    "WHERE mark_order NOTNULL UNION ALL SELECT id, * FROM buckets "
    "WHERE mark_order NOTNULL AND id NOT IN (SELECT source FROM moves);"
    "UPDATE targets SET (mark, marked_at, mark_order, marked_after) = "
    "(SELECT mark, marked_at, mark_order, marked_after FROM marked WHERE target = targets.id "
    "ORDER BY mark_order DESC), "
    "note = (SELECT group_concat(note, '; ') FROM (SELECT note FROM marked "
    "WHERE target = targets.id GROUP BY note ORDER BY max(mark_order) DESC)), "
    "ticket = (SELECT ticket FROM marked WHERE target = targets.id AND ticket NOTNULL "
    "ORDER BY mark_order DESC) "
    "WHERE id IN (SELECT target FROM marked);"
    "UPDATE targets SET note = coalesce(note || '; ', '') || 'also ' || "
    "(SELECT group_concat(DISTINCT ticket) FROM marked WHERE target = targets.id "
    "AND ticket != targets.ticket) "
    "WHERE ticket NOTNULL AND EXISTS "
    "(SELECT 1 FROM marked WHERE target = targets.id AND ticket != targets.ticket);"
    "UPDATE targets SET mark = 'open', marked_after = NULL WHERE mark = 'fixed' "
    "AND marked_after < (SELECT max(latest) FROM moves WHERE target = targets.id);";

static const char replace_buckets[] =
    "CREATE TEMP TABLE seen AS SELECT target, judged.run, count(*) AS count, "
    "max(status IS 'regressed') AS regressed, "
    "judged.run = min(judged.run) OVER (PARTITION BY target) AS first "
    "FROM judged LEFT JOIN sightings ON bucket = source AND sightings.run = judged.run "
    "GROUP BY 1, 2;"
    /* A marked bucket that a retry emptied has no crash to carry its mark, and stays as it is. */
    "DELETE FROM buckets WHERE id IN (SELECT source FROM moves UNION SELECT id FROM targets);"
    "DELETE FROM sightings WHERE bucket NOT IN (SELECT id FROM buckets);"
    "INSERT INTO sightings SELECT target, run, count, "
    "CASE WHEN regressed THEN 'regressed' WHEN first THEN 'new' ELSE 'known' END FROM seen;"
    "INSERT INTO buckets SELECT * FROM targets;"
    "INSERT OR IGNORE INTO former_ids SELECT former, target FROM former_ids "
    "JOIN moves ON source = bucket UNION SELECT source, target FROM moves WHERE source != target;"
    "DELETE FROM former_ids WHERE bucket NOT IN (SELECT id FROM buckets) "
    "OR former IN (SELECT id FROM buckets);"
    "UPDATE crashes SET (bucket, site, callers, record) = "
    "(SELECT target, site, callers, record FROM judged WHERE crash = crashes.id) "
    "WHERE id IN (SELECT crash FROM judged WHERE record NOTNULL);"
    "UPDATE crashes SET (stack, old_signature) = (SELECT stack, signature FROM unlinked WHERE "
    "crash = crashes.id) "
    "WHERE id IN (SELECT crash FROM unlinked);";

static const char drop_temporary_tables[] =
    "DROP VIEW marked; DROP TABLE judged; DROP TABLE targets; DROP TABLE moves; DROP TABLE seen; "
    "DROP TABLE unlinked;";

/* A bucket that others were merged into keeps its own title and the worst quality of them all. */
static void add_target(struct history *history, const struct report *report, bool is_own)
{
    const struct bucket_key *key = &report->verdict.bucket;
    const struct sample sample = sample_of(report);
    database_change(
        history,
        "INSERT INTO targets (id, signature, quality, rule, title) VALUES (?1, ?2, ?3, ?4, ?5) "
        "ON CONFLICT (id) DO UPDATE SET rule = iif(?6, ?4, rule), title = iif(?6, ?5, title), "
        "quality = iif(quality = 'weak' OR ?3 = 'good', quality, ?3)",
        "ttttti", key->id, key->signature, quality_name(key->quality), sample.rule, sample.title,
        (int64_t)is_own);
}

#define SELECT_CRASHES(linked)                                                                     \
    "SELECT c.id, run, bucket, record, signature, quality, " linked                                \
    " FROM crashes c JOIN buckets b ON b.id = bucket "
enum {
    COLUMN_CRASH,
    COLUMN_RUN,
    COLUMN_BUCKET,
    COLUMN_RECORD,
    COLUMN_SIGNATURE,
    COLUMN_QUALITY,
    COLUMN_LINKED
};

/* Without a judge, a crash starts from the bucket that it is in. */
static void judge_crash(const struct rows *row, const struct history_judge *judge,
                        bool has_decisions, struct arena *arena)
{
    struct history *history = row->history;
    struct report report;
    if (!rows_report(row, COLUMN_RECORD, arena, &report))
        return;
    const int64_t crash = rows_number(row, COLUMN_CRASH);
    const char *source = rows_text(row, COLUMN_BUCKET, arena),
               *linked = rows_text(row, COLUMN_LINKED, arena);
    const struct verdict old = report.verdict;
    struct bucket_key *key = &report.verdict.bucket;
    key->signature = rows_text(row, COLUMN_SIGNATURE, arena);
    if (judge && has_decisions && old.bucket_algorithm < judge->algorithm &&
        old.bucket.quality != QUALITY_WEAK)
        database_change(history, "INSERT INTO unlinked VALUES (?, ?, ?)", "itt", crash,
                        crash_stack_text(report.crash, SIZE_MAX), key->signature);
    if (judge)
        judge->judge(judge->data, &report);
    const struct member member = member_of(&report);
    const char *own = linked ? linked : key->signature ? key->signature : "";
    key->signature = has_decisions ? decided_signature(history, own, &member, arena) : own;
    key->id = bucket_id_of(key->signature, arena);

    SCOPED(text_free) struct text record = {0};
    if (!string_equal(source, key->id) ||
        !string_equal(old.rules_digest, report.verdict.rules_digest))
        report_to_json(&report, JSON_ONE_LINE, &record);
    database_change(history, "INSERT INTO judged VALUES (?, ?, ?, ?, ?, ?, ?)", "iittttr", crash,
                    rows_number(row, COLUMN_RUN), source, key->id, member.site, member.callers,
                    record.data);
    add_target(history, &report, key->signature == own);
}

static void read_moves(struct history *history, struct arena *arena, struct rebucketing *result)
{
    struct rows rows = database_query(
        history,
        "SELECT source, b.signature, target, t.signature, count, "
        "(SELECT count(*) > 1 FROM moves WHERE source = m.source) AS splits, "
        "(SELECT count(*) > 1 FROM moves WHERE target = m.target) AS merges, t.mark "
        "FROM moves m JOIN buckets b ON b.id = source JOIN targets t ON t.id = target "
        "WHERE source != target OR splits OR merges ORDER BY source, count DESC, target",
        "");
    while (rows_next(&rows)) {
        struct bucket_move *move = ARENA_PUSH(arena, result->moves, result->move_count);
        *move = (struct bucket_move){
            .from = rows_text(&rows, 0, arena),
            .from_signature = rows_text(&rows, 1, arena),
            .to = rows_text(&rows, 2, arena),
            .to_signature = rows_text(&rows, 3, arena),
            .count = (uint64_t)rows_number(&rows, 4),
            .splits = rows_number(&rows, 5),
            .merges = rows_number(&rows, 6),
            .mark = rows_text(&rows, 7, arena),
        };
        if (!string_equal(move->from, move->to))
            result->moved_count += move->count;
    }
}

static void move_crashes(struct rows rows, const struct history_judge *judge, struct arena *arena,
                         struct rebucketing *result)
{
    struct history *history = rows.history;
    const bool has_decisions = database_number(history, "PRAGMA user_version", "") > 1;
    SCOPED(arena_close) struct arena *scratch = arena_open();
    for (; rows_next(&rows); result->crash_count++) {
        judge_crash(&rows, judge, has_decisions, scratch);
        arena_reset(scratch);
    }
    database_script(history, carry_marks);
    read_moves(history, arena, result);
    if (result->applied) {
        database_script(history, replace_buckets);
        database_script(history, drop_temporary_tables);
    }
}

void rebucket_choose(struct history *history, const char *id)
{
    database_script(history, "CREATE TEMP TABLE IF NOT EXISTS chosen (id TEXT PRIMARY KEY)");
    database_change(history, "INSERT OR IGNORE INTO chosen VALUES (?)", "t", id);
}

void rebucket_chosen(struct history *history, struct arena *arena, struct rebucketing *result)
{
    database_script(history, temporary_tables);
    move_crashes(database_query(
                     history, SELECT_CRASHES("linked") "WHERE bucket IN chosen ORDER BY c.id", ""),
                 NULL, arena, result);
    database_script(history, "DELETE FROM chosen");
}

bool history_rebucket(struct history *history, const struct history_judge *judge, bool apply,
                      struct arena *arena, struct rebucketing *result, struct error *err)
{
    *result = (struct rebucketing){.applied = apply};
    database_begin(history, apply);
    if (apply)
        schema_upgrade(history);
    database_script(history, temporary_tables);
    const char *query = database_number(history, "PRAGMA user_version", "") > 1
                            ? SELECT_CRASHES("linked") "ORDER BY c.id"
                            : SELECT_CRASHES("NULL") "ORDER BY c.id";
    move_crashes(database_query(history, query, ""), judge, arena, result);
    if (apply)
        database_change(history, "UPDATE runs SET bucket_algorithm = ?", "i",
                        (int64_t)judge->algorithm);
    return database_end(history, apply, err);
}

bool history_is_of_algorithm(struct history *history, int algorithm)
{
    return !database_number(history, "SELECT count(*) FROM runs WHERE bucket_algorithm != ?", "i",
                            (int64_t)algorithm);
}
