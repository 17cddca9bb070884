/* Explains, test by test, why a rule did or did not fire. */
#include <inttypes.h>

#include "base/escape.h"
#include "rules/culprit.h"
#include "rules/deferred.h"
#include "rules/evidence.h"
#include "rules/judge.h"
#include "rules/match_stack.h"
#include "rules/path.h"

enum { FRAMES_SHOWN = 8, FRAMES_IN_DETAIL = 2 };

struct explainer {
    struct matcher *matcher;
    struct text *out;
    size_t depth;
};

static void explain_test(struct explainer at, const struct test *test, const struct frame *frame);

static const char *truth_word(enum truth truth)
{
    return truth == TRUTH_UNKNOWN ? "unknown" : truth == TRUTH_TRUE ? "true" : "false";
}

static void begin_line(struct explainer at, const char *mark)
{
    text_format(at.out, "  %-8s%*s", mark, (int)(2 * at.depth), "");
}

static struct explainer deeper(struct explainer at)
{
    at.depth++;
    return at;
}

static void add_on_one_line(struct text *out, struct span source)
{
    for (size_t i = 0; i < source.length; i++) {
        bool breaks = source.start[i] == '\n';
        text_add_char(out, (char)(breaks ? ' ' : source.start[i]));
        if (breaks)
            i += strspn(source.start + i + 1, " \t");
    }
}

/* A name may hold a line break. */
static const char *label_of(struct explainer at, const struct match_place *place)
{
    struct arena *arena = at.matcher->crash->arena;
    SCOPED(text_free) struct text label = {0};
    escape_terminal(&label, frame_label(place->frame, arena));
    return text_copy(&label, arena);
}

static void add_reading(struct explainer at, const struct path *path, const struct frame *frame)
{
    struct value value = match_read(at.matcher, path, frame);
    text_format(at.out, "%s is ", path_name(path, at.matcher->crash->arena));
    if (value.state == VALUE_ABSENT) {
        text_add(at.out, "absent");
    } else if (value.state == VALUE_PRESENT && path_is_fact(path, FACT_LOG_TEXT)) {
        text_add(at.out, "present");
    } else {
        evidence_add_excerpt(at.out, value_shown(value, at.matcher->crash->arena), NULL);
    }
}

static bool reads_one_value(const struct test *test)
{
    return test->kind == TEST_COMPARE || test->kind == TEST_KNOWN || test->kind == TEST_ABSENT;
}

static void explain_value(struct explainer at, const struct test *test, const struct frame *frame)
{
    text_add(at.out, "   (");
    add_reading(at, &test->path, frame);
    for (const struct operand *operand = test->operands; operand; operand = operand->next) {
        if (operand->kind == OPERAND_PATH) {
            text_add(at.out, "; ");
            add_reading(at, operand->path, frame);
        }
    }
    text_add(at.out, at.matcher->gave_up ? "; the regex ran into its limit)" : ")");
}

static void explain_place(struct explainer at, const struct test *test,
                          const struct match_place *place, bool in_detail)
{
    if (!place->frame) {
        begin_line(at, truth_word(TRUTH_UNKNOWN));
        text_format(at.out, "frames from %" PRIu64 " were folded away or not found\n",
                    place->number);
        return;
    }
    begin_line(at, truth_word(match_test(at.matcher, test, place->frame)));
    text_format(at.out, "frame %" PRIu64 ", %s\n", place->number, label_of(at, place));
    if (in_detail)
        explain_test(deeper(at), test, place->frame);
}

/* Whether a frame comes near to passing, and so deserves a closer look. */
static bool passes_in_part(struct matcher *matcher, const struct test *test,
                           const struct frame *frame)
{
    return frame && test->kind == TEST_ALL && test->members &&
           match_test(matcher, test->members, frame) == TRUTH_TRUE;
}

static void explain_failed_step(struct explainer at, const struct test *test,
                                const struct alignment *alignment)
{
    size_t end = smaller_of(alignment->tried_to + 1, alignment->view.count);
    size_t count = end - smaller_of(alignment->tried_from, end);
    size_t shown = 0;
    size_t near_misses = 0;
    for (size_t i = alignment->tried_from; i < end; i++) {
        const struct match_place *place = &alignment->view.places[i];
        bool near =
            near_misses < FRAMES_IN_DETAIL && passes_in_part(at.matcher, test, place->frame);
        near_misses += near;
        if (near || shown < FRAMES_SHOWN) {
            explain_place(at, test, place, near || count <= FRAMES_IN_DETAIL);
            shown++;
        }
    }
    if (shown < count || count == 0) {
        begin_line(at, "");
        if (count == 0)
            text_add(at.out, "the stack has no more frames\n");
        else
            text_format(at.out, "and %zu more frames, none of which passes\n", count - shown);
    }
}

static void add_step(struct text *out, const struct sequence_step *step)
{
    if (step->label)
        text_format(out, "%s: ", step->label);
    if (step->test)
        add_on_one_line(out, step->test->source);
    else
        text_add(out, "...");
    if (!step->test && step->gap != GAP_UNBOUNDED)
        text_format(out, " %" PRIu64, step->gap);
}

static void explain_stack(struct explainer at, const struct pattern *pattern)
{
    struct alignment alignment = align_stack(at.matcher, pattern);
    text_add(at.out, pattern->other ? "stack other" : "stack");
    if (alignment.view.count == 0) {
        text_format(at.out, "   (there is no %s thread)\n", pattern->other ? "other" : "crashed");
        return;
    }
    if (pattern->other)
        text_format(at.out, "   (thread %" PRId64 ")", alignment.view.places[0].thread->tid);
    text_add_char(at.out, '\n');
    at = deeper(at);
    for (size_t i = 0; i < pattern->step_count; i++) {
        const struct sequence_step *step = &pattern->steps[i];
        bool tried = step->test && i <= alignment.steps_passed;
        bool passed = i < alignment.steps_passed;
        begin_line(at, tried ? truth_word(passed ? TRUTH_TRUE : alignment.truth) : "");
        add_step(at.out, step);
        if (tried && passed) {
            const struct match_place *place = &alignment.view.places[alignment.found[i]];
            text_format(at.out, "   (frame %" PRIu64 ", %s)", place->number, label_of(at, place));
        }
        text_add(at.out, step->test && !tried ? "   (not reached)\n" : "\n");
        if (tried && !passed)
            explain_failed_step(deeper(at), step->test, &alignment);
    }
}

static void explain_test(struct explainer at, const struct test *test, const struct frame *frame)
{
    while ((test->kind == TEST_ALL || test->kind == TEST_ANY) && test->members &&
           !test->members->next)
        test = test->members;
    at.matcher->gave_up = NULL;
    begin_line(at, truth_word(match_test(at.matcher, test, frame)));
    if (test->kind == TEST_NOT && reads_one_value(test->members)) {
        text_add(at.out, "not ");
        test = test->members;
    }
    switch (test->kind) {
    case TEST_COMPARE:
    case TEST_KNOWN:
    case TEST_ABSENT:
    case TEST_SET:
        add_on_one_line(at.out, test->source);
        if (reads_one_value(test))
            explain_value(at, test, frame);
        text_add_char(at.out, '\n');
        break;
    case TEST_NOT:
    case TEST_ALL:
    case TEST_ANY:
        text_add(at.out, test->kind == TEST_NOT   ? "not\n"
                         : test->kind == TEST_ALL ? "all of\n"
                                                  : "any of\n");
        for (const struct test *member = test->members; member; member = member->next)
            explain_test(deeper(at), member, frame);
        break;
    case TEST_STACK:
        if (frame)
            text_add(at.out, "stack\n");
        else
            explain_stack(at, test->pattern);
        break;
    }
}

static void explain_outcome(struct matcher *matcher, const struct rule *rule,
                            struct ranking ranking, struct text *out)
{
    const struct candidate *candidate = ranking_find(ranking, rule);
    enum truth truth = match_test(matcher, rule->when, NULL);
    text_format(out, "%s ", rule->id);
    if (rule->disabled)
        text_format(out, "did not fire: it is disabled, and would %s",
                    truth == TRUTH_TRUE ? "have matched" : "not have matched");
    else if (!candidate)
        text_format(out, "did not fire: %s",
                    truth == TRUTH_FALSE ? "a test is false"
                                         : "a test is unknown, and only true fires");
    else if (candidate->superseded_by)
        text_format(out, "matched, but is superseded by %s", candidate->superseded_by->id);
    else if (candidate->note)
        text_add(out, "fired, as a note");
    else if (candidate == ranking.candidates)
        text_add(out, "fired, and ranks first");
    else
        text_format(out, "fired, but ranks below %s", ranking.candidates->rule->id);
    text_add(out, ".\n");
    if (candidate && candidate->capped)
        text_add(out, "Its confidence is capped at medium: it rests on a scanned frame.\n");
}

void rules_why(struct rules *rules, const char *id, struct crash *crash, struct text *out)
{
    struct rule *rule = map_get_named(&rules->rules_by_id, id);
    deferred_finish_rule(rules, rule);
    struct culprit culprit = culprit_choose(rules, crash);
    struct matcher matcher = matcher_for(rules, crash, &culprit);
    explain_outcome(&matcher, rule, judge_rank(&matcher, crash), out);
    for (const struct test *test = rule->when->members; test; test = test->next)
        explain_test((struct explainer){&matcher, out, 0}, test, NULL);
}
