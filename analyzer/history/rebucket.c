/* Buckets the stored crashes anew. The result is worked out in temporary tables, so that a preview
 * writes nothing to the history, and is then copied over the old one. */
#include "history/database.h"
#include "model/report_json.h"

static const char temporary_tables[] =
    /* `record` is NULL where the verdict is as it was. */
    "CREATE TEMP TABLE judged (crash INTEGER PRIMARY KEY, run INTEGER, source TEXT, target TEXT, "
    "site TEXT, callers TEXT, record BLOB);"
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
    "WHERE id IN (SELECT crash FROM judged WHERE record NOTNULL);";

static const char drop_temporary_tables[] =
    "DROP VIEW marked; DROP TABLE judged; DROP TABLE targets; DROP TABLE moves; DROP TABLE seen;";

static void add_target(struct history *history, const struct verdict *verdict)
{
    const struct diagnosis *cause = verdict_cause(verdict);
    database_change(history,
                    "INSERT OR REPLACE INTO targets (id, signature, quality, rule, title) "
                    "VALUES (?, ?, ?, ?, ?)",
                    "ttttt", verdict->bucket.id, verdict->bucket.signature,
                    quality_name(verdict->bucket.quality), cause ? cause->rule : NULL,
                    bucket_title(verdict));
}

/* `row` is a crash's ID, run, bucket and record. */
static void judge_crash(const struct rows *row, const struct history_judge *judge,
                        struct arena *arena)
{
    struct report report;
    if (!rows_report(row, 3, arena, &report))
        return;
    const char *source = rows_text(row, 2, arena);
    const char *old_rules = report.verdict.rules_digest;
    judge->judge(judge->data, &report);
    const struct verdict *verdict = &report.verdict;

    SCOPED(text_free) struct text record = {0};
    if (!string_equal(source, verdict->bucket.id) ||
        !string_equal(old_rules, verdict->rules_digest))
        report_to_json(&report, JSON_ONE_LINE, &record);
    struct member member = member_of(&report);
    database_change(row->history, "INSERT INTO judged VALUES (?, ?, ?, ?, ?, ?, ?)", "iittttr",
                    rows_number(row, 0), rows_number(row, 1), source, verdict->bucket.id,
                    member.site, member.callers, record.data);
    add_target(row->history, verdict);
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

bool history_rebucket(struct history *history, const struct history_judge *judge, bool apply,
                      struct arena *arena, struct rebucketing *result, struct error *err)
{
    *result = (struct rebucketing){.applied = apply};
    SCOPED(arena_close) struct arena *scratch = arena_open();
    database_begin(history, apply);
    if (apply)
        schema_upgrade(history);
    database_script(history, temporary_tables);
    struct rows rows =
        database_query(history, "SELECT id, run, bucket, record FROM crashes ORDER BY id", "");
    for (; rows_next(&rows); result->crash_count++) {
        judge_crash(&rows, judge, scratch);
        arena_reset(scratch);
    }
    database_script(history, carry_marks);
    read_moves(history, arena, result);
    if (apply) {
        database_script(history, replace_buckets);
        database_change(history, "UPDATE runs SET bucket_algorithm = ?", "i",
                        (int64_t)judge->algorithm);
        database_script(history, drop_temporary_tables);
    }
    return database_end(history, apply, err);
}

bool history_is_of_algorithm(struct history *history, int algorithm)
{
    return !database_number(history, "SELECT count(*) FROM runs WHERE bucket_algorithm != ?", "i",
                            (int64_t)algorithm);
}
