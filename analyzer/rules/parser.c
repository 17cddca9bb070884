#include "rules/parser.h"

#include "base/limits.h"
#include "rules/digest.h"
#include "rules/template.h"

static const char field_names[] = "title explain advise link owner confidence note supersedes "
                                  "bucket evidence when matches rejects";

struct span parser_open_block(struct parser *parser)
{
    struct span opening = parser->lexer.token.span;
    if (!lexer_accept(&parser->lexer, "{"))
        lexer_expected(&parser->lexer, "`{`", "a block goes in braces");
    return opening;
}

bool parser_block_goes_on(struct parser *parser, struct span opening)
{
    if (parser->lexer.token.kind == TOKEN_END)
        return lexer_fail(&parser->lexer, opening, "add a `}`", "this `{` is never closed");
    return !lexer_accept(&parser->lexer, "}");
}

bool parser_descend(struct parser *parser)
{
    if (++parser->depth > LIMIT_RULE_NESTING)
        return lexer_fail(&parser->lexer, parser->lexer.token.span, "flatten it",
                          "nesting is past the limit of %d levels", LIMIT_RULE_NESTING);
    if (parser->set)
        parser->set->depth = larger_of(parser->set->depth, parser->depth);
    return true;
}

const char *parser_take_name(struct parser *parser, const char *what)
{
    enum token_kind kind = parser->lexer.token.kind;
    if (kind != TOKEN_WORD && kind != TOKEN_NUMBER)
        lexer_expected(&parser->lexer, what,
                       "a name has letters, digits, dots, dashes and underscores, and no quotes");
    struct span name = lexer_take(&parser->lexer).span;
    return arena_substring(parser->arena, name.start, name.length);
}

struct span parser_take_text(struct parser *parser, const char *what)
{
    if (parser->lexer.token.kind == TOKEN_TEXT)
        return lexer_take(&parser->lexer).span;
    lexer_expected(&parser->lexer, what, "put it in double quotes");
    return (struct span){"\"\"", 2};
}

struct span parser_span_from(const struct parser *parser, const char *start)
{
    const char *end = parser->lexer.previous_end;
    return (struct span){start, end > start ? (size_t)(end - start) : 0};
}

const char *suggest_name(struct string_list names, const char *word, const char *otherwise,
                         struct arena *arena)
{
    const char *nearest = string_list_nearest(names, word);
    return nearest ? arena_format(arena, "did you mean `%s`?", nearest) : otherwise;
}

struct string_list split_words(const char *words, struct arena *arena)
{
    struct string_list list = {0};
    while (*words) {
        size_t length = strcspn(words, " ");
        string_list_add(&list, arena_substring(arena, words, length), arena);
        words += length + strspn(words + length, " ");
    }
    return list;
}

static void refuse_keyword(struct parser *parser, const char *what, const char *keywords)
{
    struct arena *arena = parser->arena;
    struct span found = parser->lexer.token.span;
    struct string_list names = split_words(keywords, arena);
    const char *all = arena_format(arena, "write one of: %s", string_list_join(names, ", ", arena));
    const char *word = arena_substring(arena, found.start, found.length);
    lexer_expected(&parser->lexer, what, suggest_name(names, word, all, arena));
}

/* Takes the keyword of a field that a rule may have only once. */
static void take_single(struct parser *parser, bool seen)
{
    struct span keyword = lexer_take(&parser->lexer).span;
    if (seen)
        lexer_fail(&parser->lexer, keyword, "keep one of the two", "this rule already has `%.*s`",
                   (int)keyword.length, keyword.start);
}

static struct span parse_template(struct parser *parser)
{
    struct span template = parser_take_text(parser, "a text");
    template_note_arguments(parser->rules, template);
    return template;
}

static void parse_templates(struct parser *parser, struct templates *templates)
{
    do
        *ARENA_PUSH(parser->arena, templates->items, templates->count) = parse_template(parser);
    while (lexer_accept(&parser->lexer, ","));
}

static void parse_confidence(struct parser *parser, struct rule *rule)
{
    for (enum confidence level = CONFIDENCE_LOW; level <= CONFIDENCE_HIGH; level++) {
        if (lexer_accept(&parser->lexer, confidence_name(level))) {
            rule->confidence = level;
            return;
        }
    }
    refuse_keyword(parser, "a confidence", "low medium high");
}

static void parse_supersedes(struct parser *parser, struct rule *rule)
{
    do {
        struct reference other = {.file = rule->file, .source = parser->lexer.token.span};
        other.name = parser_take_name(parser, "a rule's ID");
        *ARENA_PUSH(parser->arena, rule->supersedes, rule->supersedes_count) = other;
    } while (lexer_accept(&parser->lexer, ","));
}

static void parse_or_skip_example(struct parser *parser, struct rule *rule)
{
    struct token keyword = lexer_take(&parser->lexer);
    struct span name = parser_take_text(parser, "the example's name");
    if (!parser->thorough) {
        lexer_skip_block(&parser->lexer);
        return;
    }
    struct example *example = ARENA_PUSH(parser->arena, rule->examples, rule->example_count);
    example->name = span_unquote(name, parser->arena);
    example->source = keyword.span;
    example->matches = span_is(keyword.span, "matches");
    parse_example(parser, example);
}

static struct span *text_field(const struct lexer *lexer, struct rule *rule)
{
    if (lexer_at(lexer, "title"))
        return &rule->title;
    if (lexer_at(lexer, "explain"))
        return &rule->explain;
    if (lexer_at(lexer, "advise"))
        return &rule->advise;
    if (lexer_at(lexer, "link"))
        return &rule->link;
    return lexer_at(lexer, "owner") ? &rule->owner : NULL;
}

static void parse_fields(struct parser *parser, struct rule *rule)
{
    struct lexer *lexer = &parser->lexer;
    bool has_confidence = false;
    for (struct span opening = parser_open_block(parser); parser_block_goes_on(parser, opening);) {
        struct span *text = text_field(lexer, rule);
        if (text) {
            take_single(parser, text->start != NULL);
            *text = parse_template(parser);
        } else if (lexer_at(lexer, "confidence")) {
            take_single(parser, has_confidence);
            has_confidence = true;
            parse_confidence(parser, rule);
        } else if (lexer_at(lexer, "when")) {
            take_single(parser, rule->when != NULL);
            rule->when = parse_test_block(parser, TEST_ALL);
        } else if (lexer_at(lexer, "bucket")) {
            take_single(parser, rule->bucket.count > 0);
            parse_templates(parser, &rule->bucket);
        } else if (lexer_accept(lexer, "evidence")) {
            parse_templates(parser, &rule->evidence);
        } else if (lexer_accept(lexer, "note")) {
            rule->note = true;
        } else if (lexer_accept(lexer, "supersedes")) {
            parse_supersedes(parser, rule);
        } else if (lexer_at(lexer, "matches") || lexer_at(lexer, "rejects")) {
            parse_or_skip_example(parser, rule);
        } else if (lexer_at(lexer, "rule") || lexer_at(lexer, "frames")) {
            lexer_fail(lexer, opening, "add a `}` before the next rule", "this `{` is never closed");
        } else {
            refuse_keyword(parser, "a field of the rule", field_names);
        }
    }
}

static void check_templates(struct parser *parser, const struct rule *rule)
{
    struct template_scope scope = {parser->rules, &parser->lexer, parser->labels, parser->groups,
                                   false};
    const struct span texts[] = {rule->title, rule->explain, rule->advise, rule->link, rule->owner};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (texts[i].start)
            template_check(texts[i], &scope);
    for (size_t i = 0; i < rule->evidence.count; i++)
        template_check(rule->evidence.items[i], &scope);
    scope.names_bucket = true;
    for (size_t i = 0; i < rule->bucket.count; i++)
        template_check(rule->bucket.items[i], &scope);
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

static void parse_rule(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    const char *start = lexer_take(lexer).span.start;
    struct span id = lexer->token.span;
    struct rule *rule = ARENA_NEW(parser->arena, struct rule);
    rule->id = parser_take_name(parser, "the rule's ID");
    rule->file = lexer->file;
    rule->confidence = CONFIDENCE_MEDIUM;
    parser->labels = parser->groups = (struct string_list){0};

    parse_fields(parser, rule);
    rule->source = parser_span_from(parser, start);
    if (!rule->when)
        lexer_fail(lexer, id, "add `when { ... }`, with the tests that a crash must pass",
                   "the rule `%s` has no `when`", rule->id);
    if (parser->thorough && !lexer->failed)
        check_templates(parser, rule);
    if (!lexer->failed)
        add_rule(parser, rule, id);
}

static void parse_frame_set(struct parser *parser)
{
    struct frame_set *set = parser_set_named(parser, parser_take_name(parser, "the set's name"));
    set->defined = true;
    parser->set = set;
    parser->in_frame = true;
    for (struct span opening = parser_open_block(parser); parser_block_goes_on(parser, opening);) {
        struct test *line = parse_test_line(parser);
        *ARENA_PUSH(parser->arena, set->alternatives, set->alternative_count) = line;
        parser->rules->sets_hash += digest_of(set->name, line->source);
    }
    parser->set = NULL;
    parser->in_frame = false;
}

static void parse_format(struct lexer *lexer)
{
    if (!lexer_accept(lexer, "format") || lexer->token.kind != TOKEN_NUMBER) {
        lexer_expected(lexer, "`format 1`", "a rule file begins with the line `format 1`");
        return;
    }
    struct token version = lexer_take(lexer);
    if (version.number != RULE_FORMAT)
        lexer_fail(lexer, version.span, "write `format 1`, or use a newer corewise",
                   "this corewise reads rule format %d, not format %.*s", RULE_FORMAT,
                   (int)version.span.length, version.span.start);
}

bool parse_file(struct rules *rules, const struct rule_file *file, struct error *err)
{
    struct parser parser = {.lexer = lexer_over(file, err),
                            .rules = rules,
                            .arena = rules->arena,
                            .thorough = rules->thorough || !file->shipped};
    struct lexer *lexer = &parser.lexer;
    parse_format(lexer);
    while (lexer->token.kind != TOKEN_END) {
        if (lexer_at(lexer, "rule"))
            parse_rule(&parser);
        else if (lexer_accept(lexer, "frames"))
            parse_frame_set(&parser);
        else if (lexer_at(lexer, "format"))
            parse_format(lexer); /* files that were joined end to end */
        else
            refuse_keyword(&parser, "`rule` or `frames`", "rule frames");
    }
    return !lexer->failed;
}
