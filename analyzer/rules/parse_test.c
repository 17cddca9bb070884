/* Parses tests and stack patterns. */
#include "rules/parser.h"

#include "base/limits.h"

static struct test *parse_test(struct parser *parser);

struct frame_set *parser_set_named(struct parser *parser, const char *name)
{
    struct frame_set *set =
        map_entry_named(&parser->rules->sets_by_name, name, sizeof *set, parser->arena);
    set->name = name;
    return set;
}

/* The order of tests never changes their outcome, so the cheap ones may go first. */
static struct test *group_of(struct parser *parser, enum test_kind kind, struct test *members,
                             const char *start)
{
    struct test *group = ARENA_NEW(parser->arena, struct test);
    group->kind = kind;
    group->members = members;
    group->source = parser_span_from(parser, start);
    struct test **link = &group->cheapest;
    for (enum cost cost = COST_PLAIN; cost < COST_COUNT; cost++) {
        for (struct test *member = members; member; member = member->next) {
            if (member->cost == cost) {
                *link = member;
                link = &member->next_cheapest;
                group->cost = cost;
            }
        }
    }
    return group;
}

static bool at_label(const struct lexer *lexer)
{
    return lexer->token.kind == TOKEN_WORD && lexer_then_comes(lexer, ':');
}

static bool at_call_part(const struct lexer *lexer)
{
    return lexer_at(lexer, "says") || lexer_at(lexer, "reads") || lexer_at(lexer, "writes");
}

static void check_line_ends(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    if (lexer->token.starts_line || lexer->token.kind == TOKEN_END || lexer_at(lexer, "}") ||
        lexer_at(lexer, "...") || at_label(lexer) || (parser->in_call && at_call_part(lexer)))
        return;
    lexer_expected(lexer, "a comma or the end of the line",
                   lexer_at(lexer, "or") ? "put alternatives in `any { }`, one a line"
                                         : "join tests with a comma");
}

struct test *parse_test_line(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    const char *start = lexer->token.span.start;
    struct test *first = parse_test(parser);
    for (struct test *last = first; !lexer_at(lexer, "}"); last = last->next) {
        if (!lexer_accept(lexer, ",")) {
            check_line_ends(parser);
            break;
        }
        if (lexer_at(lexer, "}") || lexer_at(lexer, "...") || at_label(lexer))
            break;
        last->next = parse_test(parser);
    }
    return first->next ? group_of(parser, TEST_ALL, first, start) : first;
}

struct test *parse_test_block(struct parser *parser, enum test_kind kind)
{
    struct test *first = NULL;
    struct test **link = &first;
    struct span opening = parser_open_block(parser);
    while (parser_block_goes_on(parser, opening)) {
        *link = parse_test_line(parser);
        link = &(*link)->next;
    }
    return group_of(parser, kind, first, opening.start);
}

static const char *parse_label(struct parser *parser, const struct pattern *pattern)
{
    struct lexer *lexer = &parser->lexer;
    struct span where = lexer->token.span;
    const char *label = parser_take_name(parser, "a label");
    lexer_take(lexer);
    if (strchr(label, '.') || string_equal(label, "culprit"))
        lexer_fail(lexer, where, "a label is one word, and not `culprit`", "`%s` cannot be a label",
                   label);
    for (size_t i = 0; i < pattern->step_count; i++)
        if (string_equal(pattern->steps[i].label, label))
            lexer_fail(lexer, where, "give each frame a label of its own",
                       "this stack already has the label `%s`", label);
    if (parser->thorough && !parser->negated)
        string_list_add(&parser->labels, label, parser->arena);
    return label;
}

static struct sequence_step parse_step(struct parser *parser, const struct pattern *pattern)
{
    struct lexer *lexer = &parser->lexer;
    struct sequence_step step = {0};
    if (!lexer_accept(lexer, "...")) {
        step.label = at_label(lexer) ? parse_label(parser, pattern) : NULL;
        step.test = parse_test_line(parser);
        return step;
    }
    step.gap = GAP_UNBOUNDED;
    if (lexer->token.kind == TOKEN_NUMBER) {
        struct token most = lexer_take(lexer);
        if (*most.span.start == '-')
            lexer_fail(lexer, most.span, "`... 3` skips at most three frames",
                       "a number of frames cannot be negative");
        step.gap = most.number;
    }
    return step;
}

static void parse_stack(struct parser *parser, struct test *test)
{
    struct pattern *pattern = ARENA_NEW(parser->arena, struct pattern);
    pattern->other = lexer_accept(&parser->lexer, "other");
    test->kind = TEST_STACK;
    test->cost = pattern->other ? COST_BULK : COST_STACK;
    test->pattern = pattern;

    bool was_in_frame = parser->in_frame;
    parser->in_frame = true;
    for (struct span opening = parser_open_block(parser); parser_block_goes_on(parser, opening);) {
        if (pattern->step_count == LIMIT_STACK_STEPS)
            lexer_fail(&parser->lexer, opening, "skip frames with `...`",
                       "this stack is past the limit of %d steps (LIMIT_STACK_STEPS)",
                       LIMIT_STACK_STEPS);
        struct sequence_step step = parse_step(parser, pattern);
        struct sequence_step *last =
            pattern->step_count ? &pattern->steps[pattern->step_count - 1] : NULL;
        /* Two gaps are one, which can span folded frames that neither could. */
        if (step.test || !last || last->test)
            *ARENA_PUSH(parser->arena, pattern->steps, pattern->step_count) = step;
        else if (!checked_add(last->gap, step.gap, &last->gap))
            last->gap = GAP_UNBOUNDED;
    }
    parser->in_frame = was_in_frame;
}

static void parse_set_use(struct parser *parser, struct test *test)
{
    struct rules *rules = parser->rules;
    struct reference use = {
        .file = parser->lexer.file, .source = parser->lexer.token.span, .depth = parser->depth};
    use.name = parser_take_name(parser, "a frame set's name");
    if (!parser->in_frame)
        lexer_fail(&parser->lexer, use.source, "put it inside `stack { }`",
                   "a frame set tests one frame, and there is none here");
    test->kind = TEST_SET;
    test->cost = COST_STACK;
    test->set = parser_set_named(parser, use.name);
    *ARENA_PUSH(parser->arena, rules->set_uses, rules->set_use_count) = use;
    if (parser->set)
        *ARENA_PUSH(parser->arena, parser->set->uses, parser->set->use_count) = use;
}

static void parse_not(struct parser *parser, struct test *test)
{
    bool was_negated = parser->negated;
    parser->negated = true;
    test->kind = TEST_NOT;
    test->members = parse_test(parser);
    test->cost = test->members->cost;
    parser->negated = was_negated;
}

static struct test *parse_unnested_test(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    if (lexer_accept(lexer, "any"))
        return parse_test_block(parser, TEST_ANY);
    if (lexer_accept(lexer, "all"))
        return parse_test_block(parser, TEST_ALL);

    struct test *test = ARENA_NEW(parser->arena, struct test);
    if (lexer_accept(lexer, "not")) {
        parse_not(parser, test);
    } else if (lexer_accept(lexer, "stack")) {
        parse_stack(parser, test);
    } else if (lexer_accept(lexer, "@")) {
        parse_set_use(parser, test);
    } else if (lexer_at(lexer, "known") || lexer_at(lexer, "absent")) {
        test->kind = span_is(lexer_take(lexer).span, "known") ? TEST_KNOWN : TEST_ABSENT;
        test->path = parse_path(parser);
    } else if (lexer_at(lexer, "...") || at_label(lexer)) {
        lexer_expected(lexer, "a test", "gaps and labels belong directly inside `stack { }`");
    } else {
        parse_comparison(parser, test);
    }
    return test;
}

static struct test *parse_test(struct parser *parser)
{
    bool quiet = lexer_accept(&parser->lexer, "quiet");
    const char *start = parser->lexer.token.span.start;
    parser_descend(parser);
    struct test *test = parse_unnested_test(parser);
    parser->depth--;
    test->quiet = quiet;
    test->source = parser_span_from(parser, start);
    return test;
}
