/* Parses one rule and its fields. */
#include "rules/deferred.h"
#include "rules/parser.h"
#include "rules/template.h"

static const char keywords[] = "title explain advise link owner confidence note supersedes bucket "
                               "evidence when matches rejects";

static const struct {
    const char *keyword;
    bool repeats;
    bool takes_list;
} fields[FIELD_COUNT] = {
    [FIELD_TITLE] = {"title", false, false},     [FIELD_EXPLAIN] = {"explain", true, false},
    [FIELD_ADVISE] = {"advise", true, false},    [FIELD_LINK] = {"link", false, false},
    [FIELD_OWNER] = {"owner", false, false},     [FIELD_BUCKET] = {"bucket", false, true},
    [FIELD_EVIDENCE] = {"evidence", true, true}, [FIELD_CONFIDENCE] = {"confidence", false, false},
    [FIELD_NOTE] = {"note", false, false},
};

/* Takes the keyword of a field that a rule may have only once. */
static void take_single(struct parser *parser, bool seen)
{
    struct span keyword = lexer_take(&parser->lexer).span;
    if (seen)
        lexer_fail(&parser->lexer, keyword, "keep one of the two", "this rule already has `%.*s`",
                   (int)keyword.length, keyword.start);
}

static void parse_templates(struct parser *parser, struct choice *choice, bool takes_list)
{
    do {
        struct span template = parser_take_text(parser, "a text");
        *ARENA_PUSH(parser->arena, choice->templates, choice->template_count) = template;
    } while (takes_list && lexer_accept(&parser->lexer, ","));
}

static enum confidence parse_confidence(struct parser *parser)
{
    for (enum confidence level = CONFIDENCE_LOW; level <= CONFIDENCE_HIGH; level++)
        if (lexer_accept(&parser->lexer, confidence_name(level)))
            return level;
    parser_refuse_keyword(parser, "a confidence", "low medium high");
    return CONFIDENCE_LOW;
}

static void parse_field(struct parser *parser, struct rule *rule, enum field field)
{
    struct choice **link = &rule->fields[field];
    take_single(parser, *link && !fields[field].repeats);
    while (*link)
        link = &(*link)->next;
    do {
        struct choice *choice = *link = ARENA_NEW(parser->arena, struct choice);
        if (field == FIELD_CONFIDENCE)
            choice->confidence = parse_confidence(parser);
        else if (field != FIELD_NOTE)
            parse_templates(parser, choice, fields[field].takes_list);
        if (!lexer_accept(&parser->lexer, "if"))
            return;
        parser->in_guard = true;
        choice->guard = parse_test_block(parser, TEST_ALL);
        parser->in_guard = false;
        link = &choice->otherwise;
    } while (field != FIELD_NOTE && lexer_accept(&parser->lexer, "else"));
}

static void parse_supersedes(struct parser *parser, struct rule *rule)
{
    do {
        struct reference other = {.file = rule->file, .source = parser->lexer.token.span};
        other.name = parser_take_name(parser, "a rule's ID");
        *ARENA_PUSH(parser->arena, rule->supersedes, rule->supersedes_count) = other;
    } while (lexer_accept(&parser->lexer, ","));
}

void parse_fields(struct parser *parser, struct rule *rule)
{
    struct lexer *lexer = &parser->lexer;
    for (struct span opening = parser_open_block(parser); parser_block_goes_on(parser, opening);) {
        enum field field = 0;
        while (field < FIELD_COUNT && !lexer_at(lexer, fields[field].keyword))
            field++;
        if (field < FIELD_COUNT) {
            parse_field(parser, rule, field);
        } else if (lexer_at(lexer, "when")) {
            take_single(parser, rule->when != NULL);
            rule->when = parse_test_block(parser, TEST_ALL);
        } else if (lexer_accept(lexer, "supersedes")) {
            parse_supersedes(parser, rule);
        } else if (lexer_at(lexer, "matches") || lexer_at(lexer, "rejects")) {
            parse_example(parser, false, &rule->examples, &rule->example_count);
        } else if (lexer_at(lexer, "rule") || lexer_at(lexer, "frames")) {
            lexer_fail(lexer, opening, "add a `}` before the next rule",
                       "this `{` is never closed");
        } else {
            parser_refuse_keyword(parser, "a field of the rule", keywords);
        }
    }
}

static void check_names(struct parser *parser, const struct rule *rule)
{
    struct template_scope scope = {.rules = parser->rules,
                                   .lexer = &parser->lexer,
                                   .labels = parser->labels,
                                   .groups = parser->groups};
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        scope.names_bucket = field == FIELD_BUCKET;
        for (const struct choice *first = rule->fields[field]; first; first = first->next)
            for (const struct choice *choice = first; choice; choice = choice->otherwise)
                for (size_t i = 0; i < choice->template_count; i++)
                    template_check(choice->templates[i], &scope);
    }
    for (size_t i = 0; i < parser->label_use_count; i++) {
        const struct reference *use = &parser->label_uses[i];
        if (!string_list_has(parser->labels, use->name))
            lexer_fail(
                &parser->lexer, use->source,
                suggest_name(parser->labels, use->name, "label a frame in `when`", parser->arena),
                "unbound capture `%s`", use->name);
    }
}

static void add_rule(struct parser *parser, struct rule *rule, struct span id)
{
    struct rules *rules = parser->rules;
    struct rule *earlier = map_get_named(&rules->rules_by_id, rule->id);
    if (!earlier) {
        map_put_named(&rules->rules_by_id, rule->id, rule, rules->arena);
        *ARENA_PUSH(rules->arena, rules->all, rules->count) = rule;
    } else if (earlier->file->shipped && !rule->file->shipped) {
        *earlier = *rule;
    } else {
        lexer_fail(&parser->lexer, id, "give one of them another ID",
                   "duplicate rule: `%s` is already defined at %s:%zu", rule->id,
                   earlier->file->name, rule_file_line(earlier->file, earlier->source.start));
    }
}

void parse_rule(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    const char *start = lexer_take(lexer).span.start;
    struct span id = lexer->token.span;
    struct rule *rule = ARENA_NEW(parser->arena, struct rule);
    rule->id = parser_take_name(parser, "the rule's ID");
    rule->file = lexer->file;
    parser->label_uses = NULL;
    parser->label_use_count = 0;
    parser->labels = parser->groups = (struct string_list){0};

    if (parser->thorough || !deferred_skip(lexer, rule))
        parse_fields(parser, rule);
    rule->source = parser_span_from(parser, start);
    if (!rule->when && !rule->unread)
        lexer_fail(lexer, id, "add `when { ... }`, with the tests that a crash must pass",
                   "the rule `%s` has no `when`", rule->id);
    if (parser->thorough && !lexer->failed)
        check_names(parser, rule);
    if (!lexer->failed)
        add_rule(parser, rule, id);
}
