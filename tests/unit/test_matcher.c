/* The matcher against a naive one, on seeded random rules and stacks. */
#include "support/unit.h"

#include "rules/syntax.h"

enum { RULES = 150, STACKS = 300, MOST_STEPS = 5, MOST_FRAMES = 9, FOLDED = 2 };

static uint32_t pick(uint64_t *seed, uint32_t count)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 33) % count;
}

struct naive_step {
    enum { IS, IS_NOT, GAP } kind;
    char name;
    uint32_t most; /* of a gap; 4 stands for any number */
};

struct naive_rule {
    struct naive_step steps[MOST_STEPS];
    size_t count;
    bool negated;
};

/* A stack is a string: a letter is a function, '?' a nameless one and '#' a folded frame. Kleene's
 * values are 0, 1 and 2 here, so that "and" is the smaller and "or" the larger. */
static uint64_t naive_match(const struct naive_step *step, size_t count, const char *stack)
{
    if (count == 0)
        return 2;
    if (step->kind == GAP) {
        uint64_t best = 0;
        for (size_t n = 0; n <= strlen(stack) && (n <= step->most || step->most == 4); n++)
            best = larger_of(best, naive_match(step + 1, count - 1, stack + n));
        return best;
    }
    if (!*stack || *stack == '#')
        return *stack == '#';
    uint64_t here = *stack == '?' ? 1 : 2 * ((*stack == step->name) == (step->kind == IS));
    return smaller_of(here, naive_match(step + 1, count - 1, stack + 1));
}

static struct naive_rule random_rule(uint64_t *seed)
{
    struct naive_rule rule = {.count = 1 + pick(seed, MOST_STEPS), .negated = pick(seed, 3) == 0};
    for (size_t i = 0; i < rule.count; i++) {
        uint32_t kind = pick(seed, 5);
        rule.steps[i] = (struct naive_step){kind < 2   ? GAP
                                            : kind < 4 ? IS
                                                       : IS_NOT,
                                            (char)('a' + pick(seed, 3)), pick(seed, 5)};
    }
    return rule;
}

static void write_rule(struct text *out, const struct naive_rule *rule, size_t number)
{
    text_format(out, "rule r%zu { confidence %s when { %s stack {\n", number,
                confidence_name((enum confidence)(number % 3)), rule->negated ? "not" : "");
    for (const struct naive_step *step = rule->steps; step < rule->steps + rule->count; step++) {
        if (step->kind == GAP)
            text_format(out, step->most == 4 ? "...\n" : "... %u\n", step->most);
        else
            text_format(out, number % 2 ? "%sfunction == \"%c\"\n" : "%sfunction ~ /^%c$/\n",
                        step->kind == IS ? "" : "not ", step->name);
    }
    text_add(out, "} } }\n");
}

static struct rules *open_rules(const struct naive_rule *naive, bool backwards)
{
    SCOPED(text_free) struct text text = {0};
    text_add(&text, "format 1\n");
    for (size_t i = 0; i < RULES; i++) {
        size_t number = backwards ? RULES - 1 - i : i;
        write_rule(&text, &naive[number], number);
    }
    struct error err;
    struct rules *rules =
        rules_open(&(struct rule_options){.no_user_rules = true, .text = text.data}, &err);
    if (!rules)
        fail_msg("%s", err.message);
    return rules;
}

/* Among the frames that rules see go a handler's, and some that only --full found. */
static struct crash *random_crash(uint64_t *seed, struct text *stack, struct arena *arena)
{
    struct crash *crash = crash_new(arena);
    struct thread *thread = ARENA_PUSH(arena, crash->threads, crash->thread_count);
    *thread =
        (struct thread){.crashed = true, .stop = STOP_OUTERMOST, .fault_frame = pick(seed, 2)};
    if (thread->fault_frame)
        ARENA_PUSH(arena, thread->frames, thread->frame_count)->function = "a";
    size_t count = 1 + pick(seed, MOST_FRAMES);
    size_t fold_at = 1 + pick(seed, 2 * MOST_FRAMES);
    for (size_t i = 0; i < count; i++) {
        if (i == fold_at) {
            thread->elided_at = thread->frame_count;
            thread->elided_count = FOLDED;
            text_add_repeated(stack, '#', FOLDED);
        }
        if (pick(seed, 6) == 0)
            *ARENA_PUSH(arena, thread->frames, thread->frame_count) =
                (struct frame){.function = "b", .inlined = true, .extra_source = true};
        char name = "aaabbc?"[pick(seed, 7)];
        text_add_char(stack, name);
        ARENA_PUSH(arena, thread->frames, thread->frame_count)->function =
            name == '?' ? NULL : arena_substring(arena, &name, 1);
    }
    return crash;
}

static bool fired(const struct verdict *verdict, const char *id)
{
    for (size_t i = 0; i < verdict->diagnosis_count; i++)
        if (string_equal(verdict->diagnoses[i].rule, id))
            return true;
    return false;
}

static void assert_same_diagnoses(const struct verdict *a, const struct verdict *b)
{
    assert_string_equal(a->rules_digest, b->rules_digest);
    assert_int_equal(a->diagnosis_count, b->diagnosis_count);
    for (size_t i = 0; i < a->diagnosis_count; i++)
        assert_string_equal(a->diagnoses[i].rule, b->diagnoses[i].rule);
}

static void agrees_with_a_naive_matcher_in_any_order(void **state)
{
    (void)state;
    uint64_t seed = 1;
    struct naive_rule naive[RULES];
    for (size_t i = 0; i < RULES; i++)
        naive[i] = random_rule(&seed);
    SCOPED(rules_close) struct rules *forwards = open_rules(naive, false);
    SCOPED(rules_close) struct rules *backwards = open_rules(naive, true);

    size_t firings = 0;
    for (size_t round = 0; round < STACKS; round++) {
        SCOPED(arena_close) struct arena *arena = arena_open();
        SCOPED(text_free) struct text stack = {0};
        struct crash *crash = random_crash(&seed, &stack, arena);
        struct verdict verdict = {0};
        struct verdict other = {0};
        rules_judge(forwards, crash, &verdict);
        rules_judge(backwards, crash, &other);
        assert_same_diagnoses(&verdict, &other);
        for (size_t i = 0; i < RULES; i++) {
            bool expected = naive_match(naive[i].steps, naive[i].count, stack.data) ==
                            (naive[i].negated ? 0 : 2);
            if (fired(&verdict, arena_format(arena, "r%zu", i)) != expected) {
                write_rule(&stack, &naive[i], i);
                fail_msg("should%s fire on %s", expected ? "" : " not", stack.data);
            }
            firings += expected;
        }
    }
    assert_in_range(firings, RULES * STACKS / 10, RULES * STACKS * 9 / 10);
}

/* The digest covers each rule's text, as far as its reader took it to go. */
static void shipped_rules_end_where_a_full_parse_says(void **state)
{
    (void)state;
    struct error err;
    SCOPED(rules_close)
    struct rules *quick = rules_open(&(struct rule_options){.no_user_rules = true}, &err);
    SCOPED(rules_close)
    struct rules *thorough =
        rules_open(&(struct rule_options){.no_user_rules = true, .thorough = true}, &err);
    assert_non_null(thorough);
    assert_string_equal(quick->digest, thorough->digest);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_a_naive_matcher_in_any_order),
        cmocka_unit_test(shipped_rules_end_where_a_full_parse_says),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
