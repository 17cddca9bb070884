#include "rules/parser.h"

#include "base/limits.h"
#include "rules/call.h"
#include "rules/digest.h"
#include "rules/message.h"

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
                          "nesting is past the limit of %d levels (LIMIT_RULE_NESTING)",
                          LIMIT_RULE_NESTING);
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

void parser_refuse_keyword(struct parser *parser, const char *what, const char *keywords)
{
    struct arena *arena = parser->arena;
    struct span found = parser->lexer.token.span;
    struct string_list names = split_words(keywords, arena);
    const char *all = arena_format(arena, "write one of: %s", string_list_join(names, ", ", arena));
    const char *word = arena_substring(arena, found.start, found.length);
    lexer_expected(&parser->lexer, what, suggest_name(names, word, all, arena));
}

void parse_set_line(struct parser *parser, struct frame_set *set)
{
    set->defined = true;
    parser->set = set;
    parser->in_frame = true;
    struct test *line = parse_test_line(parser);
    *ARENA_PUSH(parser->arena, set->alternatives, set->alternative_count) = line;
    parser->rules->sets_hash += digest_of(set->name, line->source);
    parser->set = NULL;
    parser->in_frame = false;
}

static void parse_frame_set(struct parser *parser)
{
    struct frame_set *set = parser_set_named(parser, parser_take_name(parser, "the set's name"));
    set->defined = true;
    for (struct span opening = parser_open_block(parser); parser_block_goes_on(parser, opening);)
        parse_set_line(parser, set);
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
        else if (lexer_at(lexer, "message"))
            parse_message(&parser);
        else if (lexer_at(lexer, "call"))
            parse_call(&parser);
        else if (lexer_at(lexer, "format"))
            parse_format(lexer); /* files that were joined end to end */
        else
            parser_refuse_keyword(&parser, "`rule`, `frames`, `message` or `call`",
                                  "rule frames message call");
    }
    return !lexer->failed;
}
