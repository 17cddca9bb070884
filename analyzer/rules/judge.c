#include "rules/judge.h"

#include <stdlib.h>

#include "rules/culprit.h"
#include "rules/deferred.h"
#include "rules/evidence.h"
#include "rules/template.h"
#include "rules/waiters.h"

/* From so many crashes on, it pays to have whole rules, which try their cheapest tests first. */
enum { BATCH_SIZE = 16 };

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    if (!a->superseded_by != !b->superseded_by)
        return a->superseded_by ? 1 : -1;
    if (a->note != b->note)
        return a->note ? 1 : -1;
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
        if (ranking.candidates[i].note && rule->fields[FIELD_NOTE]->guard)
            continue; /* a cause that stepped back leaves the other causes standing */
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
               "in the %s %s, %.*s took too many steps or too much memory, so its test is unknown "
               "(LIMIT_REGEX_STEPS, LIMIT_REGEX_SEARCH_STEPS, LIMIT_REGEX_MEMORY)",
               kind, name, (int)smaller_of(source.length, 80), source.start);
}

static struct candidate candidate_of(struct matcher *matcher, const struct rule *rule)
{
    struct candidate candidate = {.rule = rule, .witness = witness_gather(matcher, rule)};
    struct witness *witness = &candidate.witness;
    const struct choice *level = witness_choose(witness, rule->fields[FIELD_CONFIDENCE], false);
    candidate.capped = level && level->confidence > CONFIDENCE_MEDIUM && witness->guessed;
    candidate.confidence = level && !candidate.capped ? level->confidence : CONFIDENCE_MEDIUM;
    candidate.note = witness_choose(witness, rule->fields[FIELD_NOTE], true) != NULL;
    return candidate;
}

struct ranking judge_rank(struct matcher *matcher, struct crash *crash)
{
    struct ranking ranking = {0};
    for (size_t i = 0; i < matcher->rules->count; i++) {
        struct rule *rule = matcher->rules->all[i];
        matcher->gave_up = NULL;
        if (!rule->disabled && deferred_match(matcher, rule))
            *ARENA_PUSH(crash->arena, ranking.candidates, ranking.count) =
                candidate_of(matcher, rule);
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

static struct string_list fill_field(struct candidate *candidate, enum field field)
{
    struct witness *witness = &candidate->witness;
    struct string_list texts = {0};
    for (const struct choice *first = candidate->rule->fields[field]; first; first = first->next) {
        const struct choice *choice = witness_choose(witness, first, true);
        for (size_t i = 0; choice && i < choice->template_count; i++) {
            const char *text = template_fill(choice->templates[i], witness, field == FIELD_BUCKET);
            if (text)
                string_list_add(&texts, text, witness->crash->arena);
        }
    }
    return texts;
}

static const char *fill_text(struct candidate *candidate, enum field field)
{
    struct string_list texts = fill_field(candidate, field);
    return texts.count ? string_list_join(texts, " ", candidate->witness.crash->arena) : NULL;
}

static struct diagnosis candidate_diagnosis(struct candidate *candidate)
{
    struct diagnosis diagnosis = {
        .rule = arena_string(candidate->witness.crash->arena, candidate->rule->id),
        .confidence = candidate->confidence,
        .note = candidate->note,
    };
    const char *title = fill_text(candidate, FIELD_TITLE);
    diagnosis.title = title ? title : diagnosis.rule;
    diagnosis.explanation = fill_text(candidate, FIELD_EXPLAIN);
    diagnosis.advice = fill_text(candidate, FIELD_ADVISE);
    diagnosis.link = fill_text(candidate, FIELD_LINK);
    diagnosis.owner = fill_text(candidate, FIELD_OWNER);
    diagnosis.evidence = evidence_for(&candidate->witness, fill_field(candidate, FIELD_EVIDENCE));
    if (!candidate->note)
        diagnosis.bucket = fill_field(candidate, FIELD_BUCKET);
    return diagnosis;
}

void rules_judge(struct rules *rules, struct crash *crash, struct verdict *verdict)
{
    if (++rules->crashes_judged == BATCH_SIZE)
        deferred_finish(rules);
    rules->gave_up = NULL;
    verdict->culprit = culprit_choose(rules, crash);
    waiters_describe(rules, crash);
    if (rules->gave_up)
        warn_of_limit(crash, rules->gave_up, "frame set", rules->gave_up_in->name);

    struct matcher matcher = matcher_for(rules, crash, &verdict->culprit);
    struct ranking ranking = judge_rank(&matcher, crash);
    verdict->diagnoses = ARENA_ARRAY(crash->arena, struct diagnosis, ranking.count);
    verdict->diagnosis_count = 0;
    for (size_t i = 0; i < ranking.count && !ranking.candidates[i].superseded_by; i++)
        verdict->diagnoses[verdict->diagnosis_count++] =
            candidate_diagnosis(&ranking.candidates[i]);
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
