#include "rules/link.h"

#include <stdlib.h>

#include "base/limits.h"
#include "rules/deferred.h"
#include "rules/parser.h"

/* How far a depth-first search has come with one rule or set. */
struct visit {
    bool open;
    size_t next;  /* reference to follow */
    size_t depth; /* of a set's tests, with those of the sets that it uses */
    const struct rule *rule;
    struct visit *caller;
};

struct linker {
    struct rules *rules;
    struct arena *arena;
    struct map visits; /* by the address of the rule or set */
    struct error *err;
};

static bool refuse(const struct linker *linker, const struct reference *reference, const char *hint,
                   const char *problem)
{
    struct lexer lexer = {.file = reference->file, .err = linker->err};
    return lexer_fail(&lexer, reference->source, hint, "%s", problem);
}

static struct visit *open_visit(struct linker *linker, const void *subject)
{
    struct visit *visit = ARENA_NEW(linker->arena, struct visit);
    visit->open = true;
    map_put(&linker->visits, (uintptr_t)subject, visit, linker->arena);
    return visit;
}

const char *rules_suggest_id(const struct rules *rules, const char *id)
{
    struct string_list ids = {0};
    for (size_t i = 0; i < rules->count; i++)
        string_list_add(&ids, rules->all[i]->id, rules->arena);
    return suggest_name(ids, id, "`corewise rules list` gives the IDs", rules->arena);
}

static bool refuse_unknown_set(const struct linker *linker, const struct reference *use)
{
    const struct map *sets = &linker->rules->sets_by_name;
    struct string_list names = {0};
    for (size_t i = 0; i < sets->capacity; i++) {
        const struct frame_set *set = sets->slots[i].value;
        if (set && set->defined)
            string_list_add(&names, set->name, linker->arena);
    }
    const char *hint = suggest_name(names, use->name, "define it with `frames`", linker->arena);
    return refuse(linker, use, hint,
                  arena_format(linker->arena, "unknown frame set `%s`", use->name));
}

/* `above` is the depth of the tests that lead here. `*depth` is that of the set's own. */
static bool follow_use(struct linker *linker, const struct reference *use, size_t above,
                       size_t *depth)
{
    const struct frame_set *set = map_get_named(&linker->rules->sets_by_name, use->name);
    if (!set->defined)
        return refuse_unknown_set(linker, use);
    struct visit *visit = map_get(&linker->visits, (uintptr_t)set);
    if (visit && visit->open)
        return refuse(linker, use, "take one of the uses out",
                      arena_format(linker->arena, "a cycle: the frame set `%s` comes to use itself",
                                   use->name));
    above += use->depth;
    if (!visit && above <= LIMIT_RULE_NESTING) {
        visit = open_visit(linker, set);
        visit->depth = set->depth;
        for (size_t i = 0; i < set->use_count; i++) {
            size_t inner = 0;
            if (!follow_use(linker, &set->uses[i], above, &inner))
                return false;
            visit->depth = larger_of(visit->depth, set->uses[i].depth + inner);
        }
        visit->open = false;
    }
    if (!visit || above + visit->depth > LIMIT_RULE_NESTING)
        return refuse(linker, use, "flatten the frame sets",
                      arena_format(linker->arena,
                                   "nesting is past the limit of %d levels (LIMIT_RULE_NESTING)",
                                   LIMIT_RULE_NESTING));
    *depth = visit->depth;
    return true;
}

/* Points at a user's rule where the cycle has one, since that is the one to mend. */
static bool refuse_cycle(const struct linker *linker, const struct visit *last,
                         const struct visit *first)
{
    enum { SHOWN = 8 };
    const struct visit *blamed = last;
    const char *chain = first->rule->id;
    size_t length = 0;
    for (const struct visit *visit = last; visit != first->caller; visit = visit->caller) {
        if (blamed->rule->file->shipped)
            blamed = visit;
        if (++length <= SHOWN)
            chain = arena_format(linker->arena, "%s supersedes %s",
                                 length < SHOWN ? visit->rule->id : "...", chain);
    }
    return refuse(linker, &blamed->rule->supersedes[blamed->next - 1],
                  "only the more specific rule should supersede the other",
                  arena_format(linker->arena, "a cycle: %s", chain));
}

/* A chain may be as long as there are rules, so this keeps its own stack. */
static bool follow_supersedes(struct linker *linker, const struct rule *start)
{
    struct visit *visit = open_visit(linker, start);
    visit->rule = start;
    while (visit) {
        if (visit->next == visit->rule->supersedes_count) {
            visit->open = false;
            visit = visit->caller;
            continue;
        }
        const struct reference *reference = &visit->rule->supersedes[visit->next++];
        struct rule *other = map_get_named(&linker->rules->rules_by_id, reference->name);
        if (!other && reference->file->shipped)
            continue;
        if (!other)
            return refuse(linker, reference, rules_suggest_id(linker->rules, reference->name),
                          arena_format(linker->arena, "unknown rule `%s`", reference->name));
        struct visit *next = map_get(&linker->visits, (uintptr_t)other);
        if (next && next->open)
            return refuse_cycle(linker, visit, next);
        if (!next) {
            deferred_finish_rule(linker->rules, other);
            next = open_visit(linker, other);
            next->rule = other;
            next->caller = visit;
            visit = next;
        }
    }
    return true;
}

static int compare_ids(const void *a, const void *b)
{
    return strcmp((*(struct rule *const *)a)->id, (*(struct rule *const *)b)->id);
}

bool rules_link(struct rules *rules, struct error *err)
{
    if (rules->count > 1)
        qsort((void *)rules->all, rules->count, sizeof *rules->all, compare_ids);
    if (!rules->thorough && !rules->has_user_files)
        return true;

    SCOPED(arena_close) struct arena *arena = arena_open();
    struct linker linker = {.rules = rules, .arena = arena, .err = err};
    for (size_t i = 0; i < rules->set_use_count; i++) {
        size_t depth = 0;
        if (!follow_use(&linker, &rules->set_uses[i], 0, &depth))
            return false;
    }
    for (size_t i = 0; i < rules->count; i++)
        if (!rules->all[i]->unread && !map_get(&linker.visits, (uintptr_t)rules->all[i]) &&
            !follow_supersedes(&linker, rules->all[i]))
            return false;
    return true;
}
