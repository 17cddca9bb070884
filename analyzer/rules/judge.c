#include "rules/judge.h"

#include <stdlib.h>

#include "base/limits.h"
#include "rules/culprit.h"
#include "rules/evidence.h"
#include "rules/template.h"

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    if (!a->superseded_by != !b->superseded_by)
        return a->superseded_by ? 1 : -1;
    if (a->rule->note != b->rule->note)
        return a->rule->note ? 1 : -1;
    if (a->confidence != b->confidence)
        return a->confidence < b->confidence ? 1 : -1;
    if (a->rule->file->shipped != b->rule->file->shipped)
        return a->rule->file->shipped ? 1 : -1;
    return strcmp(a->rule->id, b->rule->id);
}

static int compare_id(const void *id, const void *candidate)
{
    return strcmp(id, ((const struct candidate *)candidate)->rule->id);
}

/* The candidates are still in the order of their IDs. */
static void mark_superseded(struct ranking ranking)
{
    for (size_t i = 0; i < ranking.count; i++) {
        const struct rule *rule = ranking.candidates[i].rule;
        for (size_t j = 0; j < rule->supersedes_count; j++) {
            struct candidate *other = bsearch(rule->supersedes[j].name, ranking.candidates,
                                              ranking.count, sizeof *other, compare_id);
            if (other && !other->superseded_by)
                other->superseded_by = rule;
        }
    }
}

static void warn_of_limit(struct crash *crash, const struct regex *regex, const char *kind,
                          const char *name)
{
    struct span source = regex_source(regex);
    crash_warn(crash, "regex-limit",
               "in the %s %s, %.*s ran into the limit of %d steps, so its test is unknown", kind,
               name, (int)smaller_of(source.length, 80), source.start, LIMIT_REGEX_STEPS);
}

struct ranking judge_rank(struct matcher *matcher, struct crash *crash)
{
    struct ranking ranking = {0};
    for (size_t i = 0; i < matcher->rules->count; i++) {
        const struct rule *rule = matcher->rules->all[i];
        matcher->gave_up = NULL;
        if (!rule->disabled && match_rule(matcher, rule)) {
            struct candidate candidate = {rule, witness_gather(matcher, rule), rule->confidence,
                                          NULL};
            if (candidate.witness.guessed && candidate.confidence > CONFIDENCE_MEDIUM)
                candidate.confidence = CONFIDENCE_MEDIUM;
            *ARENA_PUSH(crash->arena, ranking.candidates, ranking.count) = candidate;
        }
        if (matcher->gave_up)
            warn_of_limit(crash, matcher->gave_up, "rule", rule->id);
    }
    if (ranking.count > 1) {
        mark_superseded(ranking);
        qsort(ranking.candidates, ranking.count, sizeof *ranking.candidates, compare_candidates);
    }
    return ranking;
}

const struct candidate *ranking_find(struct ranking ranking, const struct rule *rule)
{
    for (size_t i = 0; i < ranking.count; i++)
        if (ranking.candidates[i].rule == rule)
            return &ranking.candidates[i];
    return NULL;
}

struct diagnosis candidate_diagnosis(const struct candidate *candidate)
{
    const struct rule *rule = candidate->rule;
    const struct witness *witness = &candidate->witness;
    struct arena *arena = witness->crash->arena;
    struct diagnosis diagnosis = {
        .rule = arena_string(arena, rule->id),
        .confidence = candidate->confidence,
        .note = rule->note,
        .title = template_fill(rule->title, witness, false),
        .explanation = template_fill(rule->explain, witness, false),
        .advice = template_fill(rule->advise, witness, false),
        .link = template_fill(rule->link, witness, false),
        .owner = template_fill(rule->owner, witness, false),
        .evidence = evidence_for(rule, witness),
    };
    if (!diagnosis.title)
        diagnosis.title = diagnosis.rule;
    for (size_t i = 0; i < rule->bucket.count && !rule->note; i++) {
        const char *part = template_fill(rule->bucket.items[i], witness, true);
        if (part)
            string_list_add(&diagnosis.bucket, part, arena);
    }
    return diagnosis;
}

void rules_judge(struct rules *rules, struct crash *crash, struct verdict *verdict)
{
    rules->gave_up = NULL;
    verdict->culprit = culprit_choose(rules, crash);
    if (rules->gave_up)
        warn_of_limit(crash, rules->gave_up, "frame set", rules->gave_up_in->name);

    struct matcher matcher = matcher_for(rules, crash, &verdict->culprit);
    struct ranking ranking = judge_rank(&matcher, crash);
    verdict->diagnoses = ARENA_ARRAY(crash->arena, struct diagnosis, ranking.count);
    verdict->diagnosis_count = 0;
    for (size_t i = 0; i < ranking.count && !ranking.candidates[i].superseded_by; i++)
        verdict->diagnoses[verdict->diagnosis_count++] = candidate_diagnosis(&ranking.candidates[i]);
    verdict->rules_digest = arena_string(crash->arena, rules->digest);
}

bool rules_frame_in_set(struct rules *rules, const char *set, const struct crash *crash,
                        const struct frame *frame)
{
    struct frame_set *found = map_get_named(&rules->sets_by_name, set);
    if (!found)
        return false;
    struct matcher matcher = matcher_for(rules, crash, NULL);
    enum truth truth = match_set(&matcher, found, frame);
    if (matcher.gave_up) {
        rules->gave_up = matcher.gave_up;
        rules->gave_up_in = found;
    }
    return truth == TRUTH_TRUE;
}
