#include "history/decisions.h"

#include "history/rebucket.h"

enum { LONGEST_CHAIN = 64 };

const char *caller_outside(const char *signature, const char *callers, struct arena *arena)
{
    while (is_present(callers)) {
        const char *name = callers_next(&callers, arena);
        if (!strstr(signature, arena_format(arena, "| %s |", name)) &&
            !string_ends_with(signature, arena_format(arena, "from %s", name)))
            return name;
    }
    return "?";
}

const char *decided_signature(struct history *history, const char *signature,
                              const struct member *member, struct arena *arena)
{
    for (unsigned i = 0; i < LONGEST_CHAIN; i++) {
        struct rows row =
            database_query(history, "SELECT action, target FROM decisions WHERE bucket = ?", "t",
                           bucket_id_of(signature, arena));
        const char *action = NULL, *target = NULL;
        while (rows_next(&row)) {
            action = rows_text(&row, 0, arena);
            target = rows_text(&row, 1, arena);
        }
        if (!action)
            break;
        if (target)
            signature = target;
        else if (string_equal(action, "site"))
            signature = arena_format(arena, "%s | at %s", signature,
                                     is_present(member->site) ? member->site : "?");
        else
            signature = arena_format(arena, "%s | from %s", signature,
                                     caller_outside(signature, member->callers, arena));
    }
    return signature;
}

static void decide(struct history *history, const char *id, const char *action, const char *target)
{
    database_change(history,
                    "INSERT OR REPLACE INTO decisions VALUES (?, ?, (SELECT signature FROM buckets "
                    "WHERE id = ?))",
                    "ttt", id, action, target);
    rebucket_choose(history, id);
}

bool history_merge(struct history *history, struct string_list ids, struct arena *arena,
                   struct rebucketing *result, struct error *err)
{
    *result = (struct rebucketing){.applied = true};
    database_begin(history, true);
    schema_upgrade(history);
    const char *target = entries_whole_id(history, ids.items[0], arena);
    rebucket_choose(history, target);
    for (size_t i = 1; i < ids.count; i++) {
        const char *id = entries_whole_id(history, ids.items[i], arena);
        struct error failure;
        if (id && string_equal(id, target)) {
            error_set(&failure, ERROR_USAGE, "'%s' and '%s' are one bucket already", ids.items[0],
                      ids.items[i]);
            database_fail(history, &failure);
        }
        decide(history, id, "merge", target);
    }
    rebucket_chosen(history, arena, result);
    return database_end(history, true, err);
}

bool history_split(struct history *history, const char *id, const char *by, struct arena *arena,
                   struct rebucketing *result, struct error *err)
{
    *result = (struct rebucketing){.applied = true};
    database_begin(history, true);
    schema_upgrade(history);
    decide(history, entries_whole_id(history, id, arena), by, NULL);
    rebucket_chosen(history, arena, result);
    return database_end(history, true, err);
}
