#include "rules/match.h"

#include "rules/log_lines.h"
#include "rules/match_stack.h"
#include "rules/path.h"

struct matcher matcher_for(struct rules *rules, const struct crash *crash,
                           const struct culprit *culprit)
{
    rules->epoch++;
    regexes_forget_addresses(rules->regexes);
    struct matcher matcher = {.rules = rules, .crash = crash};
    const struct thread *thread = culprit && culprit->found ? crash_thread(crash) : NULL;
    if (thread && culprit->frame < thread->frame_count)
        matcher.culprit = place_of(thread, culprit->frame);
    return matcher;
}

struct match_place match_labelled(const struct matcher *matcher, const char *label)
{
    for (size_t i = 0; i < matcher->binding_count; i++)
        if (string_equal(matcher->bindings[i].label, label))
            return matcher->bindings[i].place;
    return string_equal(label, "culprit") ? matcher->culprit : (struct match_place){0};
}

struct value match_read(const struct matcher *matcher, const struct path *path,
                        const struct frame *frame)
{
    return path_read(path, matcher->crash,
                     path->label ? match_labelled(matcher, path->label).frame : frame);
}

static bool is_less(const struct value *a, const struct value *b)
{
    bool a_negative = a->type == TYPE_INT && a->number > INT64_MAX;
    bool b_negative = b->type == TYPE_INT && b->number > INT64_MAX;
    return a_negative != b_negative ? a_negative : a->number < b->number;
}

static bool is_equal(const struct value *a, const struct value *b)
{
    if (b->type == TYPE_LIST)
        return string_list_has(b->list, a->text);
    if (b->type == TYPE_TEXT || b->type == TYPE_CONSTANT)
        return string_equal(a->text, b->text);
    return a->number == b->number;
}

static bool compare(const struct value *a, enum comparison comparison, const struct value *b)
{
    switch (comparison) {
    case COMPARE_UNEQUAL:
        return !is_equal(a, b);
    case COMPARE_LESS:
        return is_less(a, b);
    case COMPARE_AT_MOST:
        return !is_less(b, a);
    case COMPARE_GREATER:
        return is_less(b, a);
    case COMPARE_AT_LEAST:
        return !is_less(a, b);
    default:
        return is_equal(a, b);
    }
}

static enum truth truth_of_missing(const struct value *value)
{
    return value->state == VALUE_ABSENT ? TRUTH_FALSE : TRUTH_UNKNOWN;
}

enum truth match_operand(struct matcher *matcher, const struct operand *operand,
                         enum comparison comparison, const struct value *value,
                         const struct frame *frame)
{
    if (operand->kind == OPERAND_TEXT)
        return truth_of((strcmp(value->text, operand->text) == 0) !=
                        (comparison == COMPARE_UNEQUAL));
    if (operand->kind == OPERAND_REGEX) {
        bool is_log = value->text == matcher->crash->facts[FACT_LOG_TEXT].text;
        enum truth truth = is_log && log_defeated(value->text, operand->regex)
                               ? TRUTH_UNKNOWN
                               : regex_test(operand->regex, value->text);
        if (truth == TRUTH_UNKNOWN)
            matcher->gave_up = operand->regex;
        return truth;
    }
    struct value other = operand->kind == OPERAND_PATH
                             ? match_read(matcher, operand->path, frame)
                             : value_of_number(operand->type, operand->number);
    if (other.state != VALUE_PRESENT)
        return truth_of_missing(&other);
    return truth_of(compare(value, comparison, &other));
}

static enum truth match_operands(struct matcher *matcher, const struct test *test,
                                 const struct value *value, const struct frame *frame)
{
    enum truth truth = TRUTH_FALSE;
    for (const struct operand *operand = test->operands; operand && truth != TRUTH_TRUE;
         operand = operand->next)
        truth =
            truth_either(truth, match_operand(matcher, operand, test->comparison, value, frame));
    return truth;
}

static enum truth match_comparison(struct matcher *matcher, const struct test *test,
                                   const struct frame *frame)
{
    struct value value = match_read(matcher, &test->path, frame);
    if (value.state != VALUE_PRESENT)
        return truth_of_missing(&value);
    if (test->comparison != COMPARE_HAS)
        return match_operands(matcher, test, &value, frame);

    enum truth truth = TRUTH_FALSE;
    for (size_t i = 0; i < value.list.count && truth != TRUTH_TRUE; i++) {
        struct value member = {VALUE_PRESENT, TYPE_TEXT, .text = value.list.items[i]};
        truth = truth_either(truth, match_operands(matcher, test, &member, frame));
    }
    return truth;
}

enum truth match_set(struct matcher *matcher, struct frame_set *set, const struct frame *frame)
{
    if (set->frame == frame && set->epoch == matcher->rules->epoch)
        return set->truth;
    enum truth truth = TRUTH_FALSE;
    for (size_t i = 0; i < set->alternative_count && truth != TRUTH_TRUE; i++)
        truth = truth_either(truth, match_test(matcher, set->alternatives[i], frame));
    set->frame = frame;
    set->epoch = matcher->rules->epoch;
    set->truth = truth;
    return truth;
}

static enum truth match_group(struct matcher *matcher, const struct test *group,
                              const struct frame *frame)
{
    enum truth decisive = truth_of(group->kind == TEST_ANY);
    enum truth truth = truth_of(group->kind == TEST_ALL);
    for (const struct test *member = group->cheapest; member; member = member->next_cheapest) {
        enum truth found = match_test(matcher, member, frame);
        if (found == decisive)
            return decisive;
        if (found == TRUTH_UNKNOWN)
            truth = TRUTH_UNKNOWN;
    }
    return truth;
}

enum truth match_test(struct matcher *matcher, const struct test *test, const struct frame *frame)
{
    switch (test->kind) {
    case TEST_COMPARE:
        return match_comparison(matcher, test, frame);
    case TEST_KNOWN:
        return truth_of(match_read(matcher, &test->path, frame).state == VALUE_PRESENT);
    case TEST_ABSENT: {
        enum value_state state = match_read(matcher, &test->path, frame).state;
        return state == VALUE_UNKNOWN ? TRUTH_UNKNOWN : truth_of(state == VALUE_ABSENT);
    }
    case TEST_NOT: {
        enum truth truth = match_test(matcher, test->members, frame);
        return truth == TRUTH_UNKNOWN ? TRUTH_UNKNOWN : truth_of(truth == TRUTH_FALSE);
    }
    case TEST_ALL:
    case TEST_ANY:
        return match_group(matcher, test, frame);
    case TEST_SET:
        return match_set(matcher, test->set, frame);
    case TEST_STACK:
        return match_stack(matcher, test->pattern);
    }
    return TRUTH_UNKNOWN;
}

bool match_rule(struct matcher *matcher, const struct rule *rule)
{
    for (const struct test *test = rule->when->cheapest; test; test = test->next_cheapest)
        if (match_test(matcher, test, NULL) != TRUTH_TRUE)
            return false;
    return true;
}
