#include "rules/witness.h"

#include "base/escape.h"
#include "rules/match_stack.h"

struct gathering {
    struct matcher *matcher;
    struct witness *witness;
    struct match_place place;
    bool quiet;
    bool spare; /* in an alternative after the one that decided, which only lends its names */
};

static void gather(struct gathering at, const struct test *test);

static void rest_on(const struct gathering *at, const struct frame *frame)
{
    if (frame && !at->spare && (frame->guessed || frame->trust == TRUST_SCAN))
        at->witness->guessed = true;
}

static bool pick_operand(const struct gathering *at, struct finding *finding, struct value value)
{
    const struct test *test = finding->test;
    for (const struct operand *operand = test->operands; operand; operand = operand->next) {
        if (match_operand(at->matcher, operand, test->comparison, &value, at->place.frame) ==
            TRUTH_TRUE) {
            finding->value = value;
            finding->regex = operand->kind == OPERAND_REGEX ? operand->regex : NULL;
            return true;
        }
    }
    return false;
}

static void add_finding(const struct gathering *at, const struct test *test, bool negated)
{
    struct finding finding = {
        .test = test, .place = at->place, .negated = negated, .quiet = at->quiet || at->spare};
    if (test->kind != TEST_SET) {
        finding.value = match_read(at->matcher, &test->path, at->place.frame);
        if (test->path.kind == PATH_FACT)
            finding.place = (struct match_place){0};
        else if (test->path.label)
            finding.place = match_labelled(at->matcher, test->path.label);
        rest_on(at, finding.place.frame);
    }
    if (test->kind == TEST_COMPARE && !negated) {
        struct string_list members = finding.value.list;
        if (test->comparison != COMPARE_HAS)
            pick_operand(at, &finding, finding.value);
        for (size_t i = 0; test->comparison == COMPARE_HAS && i < members.count; i++)
            if (pick_operand(at, &finding,
                             (struct value){VALUE_PRESENT, TYPE_TEXT, .text = members.items[i]}))
                break;
    }
    struct witness *witness = at->witness;
    *ARENA_PUSH(witness->crash->arena, witness->findings, witness->finding_count) = finding;
}

static void gather_stack(struct gathering at, const struct pattern *pattern)
{
    struct witness *witness = at.witness;
    struct alignment alignment = align_stack(at.matcher, pattern);
    for (size_t i = 0; i < alignment.steps_passed; i++) {
        const struct sequence_step *step = &pattern->steps[i];
        if (!step->test)
            continue;
        at.place = alignment.view.places[alignment.found[i]];
        rest_on(&at, at.place.frame);
        if (step->label)
            *ARENA_PUSH(witness->crash->arena, witness->bindings, witness->binding_count) =
                (struct binding){step->label, at.place};
        gather(at, step->test);
    }
}

/* `test` holds. */
static void gather(struct gathering at, const struct test *test)
{
    at.quiet |= test->quiet;
    switch (test->kind) {
    case TEST_COMPARE:
    case TEST_KNOWN:
    case TEST_SET:
        add_finding(&at, test, false);
        break;
    case TEST_NOT:
        if (test->members->kind == TEST_COMPARE && !test->members->quiet)
            add_finding(&at, test->members, true);
        break;
    case TEST_ALL:
        for (const struct test *member = test->members; member; member = member->next)
            gather(at, member);
        break;
    case TEST_ANY:
        for (const struct test *member = test->members; member; member = member->next) {
            if (match_test(at.matcher, member, at.place.frame) == TRUTH_TRUE) {
                gather(at, member);
                at.spare = true;
            }
        }
        break;
    case TEST_STACK:
        gather_stack(at, test->pattern);
        break;
    case TEST_ABSENT:
        break;
    }
}

struct witness witness_gather(struct matcher *matcher, const struct rule *rule)
{
    struct witness witness = {.matcher = matcher, .crash = matcher->crash};
    gather((struct gathering){.matcher = matcher, .witness = &witness}, rule->when);
    return witness;
}

static void lend_bindings(const struct witness *witness)
{
    witness->matcher->bindings = witness->bindings;
    witness->matcher->binding_count = witness->binding_count;
}

const struct choice *witness_choose(struct witness *witness, const struct choice *choice,
                                    bool quiet)
{
    lend_bindings(witness);
    while (choice && choice->guard &&
           match_test(witness->matcher, choice->guard, NULL) != TRUTH_TRUE)
        choice = choice->otherwise;
    if (choice && choice->guard)
        gather((struct gathering){.matcher = witness->matcher, .witness = witness, .spare = quiet},
               choice->guard);
    return choice;
}

const struct frame *witness_frame(const struct witness *witness, const char *label)
{
    lend_bindings(witness);
    return match_labelled(witness->matcher, label).frame;
}

const char *witness_group(const struct witness *witness, const char *name)
{
    struct arena *arena = witness->crash->arena;
    for (size_t i = 0; i < witness->finding_count; i++) {
        const struct finding *finding = &witness->findings[i];
        struct span found;
        if (finding->regex &&
            regex_find(finding->regex, finding->value.text, name, &found) == TRUTH_TRUE)
            return utf8_repaired(arena_substring(arena, found.start, found.length), arena);
    }
    return NULL;
}
