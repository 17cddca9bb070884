/* Parses `matches` and `rejects`. */
#include "base/limits.h"
#include "rules/parser.h"
#include "rules/path.h"

struct block {
    struct statement *first;
    struct statement *last;
    uint64_t weight; /* frames and threads, with repeats counted */
};

static struct block parse_statements(struct parser *parser, struct example *example);

static struct statement *add_statement(struct parser *parser, struct block *block,
                                       enum statement_kind kind)
{
    struct statement *statement = ARENA_NEW(parser->arena, struct statement);
    statement->kind = kind;
    *(block->last ? &block->last->next : &block->first) = statement;
    block->last = statement;
    return statement;
}

static struct value parse_list(struct parser *parser, const struct path *path)
{
    struct lexer *lexer = &parser->lexer;
    struct value value = {.state = VALUE_PRESENT, .type = TYPE_LIST};
    bool bracketed = lexer_accept(lexer, "[");
    do {
        struct operand member = parse_literal(parser, path);
        if (member.kind == OPERAND_TEXT)
            string_list_add(&value.list, member.text, parser->arena);
    } while (bracketed && lexer_accept(lexer, ",") && !lexer_at(lexer, "]"));
    if (bracketed && !lexer_accept(lexer, "]"))
        lexer_expected(lexer, "`,` or `]`", "a list is written [\"a\", \"b\"]");
    return value;
}

struct value parse_set_value(struct parser *parser, const struct path *path)
{
    const struct declaration *declaration = path_declaration(path);
    if (lexer_accept(&parser->lexer, "?"))
        return (struct value){.state = VALUE_UNKNOWN, .type = declaration->type};
    if (!declaration_has_constant(declaration, "none") && lexer_accept(&parser->lexer, "none"))
        return (struct value){.state = VALUE_ABSENT, .type = declaration->type};
    if (declaration->type == TYPE_LIST)
        return parse_list(parser, path);
    struct operand literal = parse_literal(parser, path);
    if (literal.kind == OPERAND_TEXT)
        return value_of_text(declaration->type, literal.text);
    return value_of_number(path->kind == PATH_ARGUMENT ? literal.type : declaration->type,
                           literal.number);
}

static void parse_sets(struct parser *parser, struct block *block, bool of_frame)
{
    struct lexer *lexer = &parser->lexer;
    do {
        struct span where = lexer->token.span;
        if (lexer->token.kind != TOKEN_WORD)
            lexer_expected(lexer, "a line of an example",
                           "write `NAME = value`, `frame`, `repeat`, `thread` or `expect`");
        struct statement *set = add_statement(parser, block, STATEMENT_SET);
        parser->in_frame = true;
        set->path = parse_path(parser);
        parser->in_frame = false;
        if (set->path.label || (set->path.kind != PATH_FACT && !of_frame))
            lexer_fail(lexer, where, "set it on a frame's line: `frame \"main\", line = 12`",
                       "`%s` belongs to a frame", path_name(&set->path, parser->arena));
        if (!lexer_accept(lexer, "="))
            lexer_expected(lexer, "`=`", "an example sets values: `signal.name = SIGSEGV`");
        set->value = parse_set_value(parser, &set->path);
    } while (lexer_accept(lexer, ",") && !lexer_at(lexer, "}"));
}

static void parse_frame_text(struct parser *parser, struct block *block, enum attribute_id id,
                             const char *what)
{
    if (lexer_accept(&parser->lexer, "?"))
        return;
    struct statement *set = add_statement(parser, block, STATEMENT_SET);
    set->path = (struct path){.kind = PATH_ATTRIBUTE, .id = id};
    set->value =
        value_of_text(TYPE_TEXT, span_unquote(parser_take_text(parser, what), parser->arena));
}

static void parse_frame(struct parser *parser, struct block *block)
{
    add_statement(parser, block, STATEMENT_FRAME);
    block->weight++;
    parse_frame_text(parser, block, ATTRIBUTE_FUNCTION, "the function's name or `?`");
    if (lexer_accept(&parser->lexer, "in"))
        parse_frame_text(parser, block, ATTRIBUTE_MODULE, "the module's name");
    if (lexer_accept(&parser->lexer, ","))
        parse_sets(parser, block, true);
}

static void parse_repeat(struct parser *parser, struct block *block, struct example *example)
{
    if (parser->lexer.token.kind != TOKEN_NUMBER)
        lexer_expected(&parser->lexer, "a number", "write `repeat 100 { frame \"walk\" }`");
    struct statement *repeat = add_statement(parser, block, STATEMENT_REPEAT);
    repeat->times = lexer_take(&parser->lexer).number;
    parser_descend(parser);
    struct block body = parse_statements(parser, example);
    parser->depth--;
    repeat->body = body.first;
    block->weight +=
        smaller_of(repeat->times, LIMIT_EXAMPLE_FRAMES + 1) * larger_of(body.weight, 1);
}

static void parse_expectation(struct parser *parser, struct example *example)
{
    struct lexer *lexer = &parser->lexer;
    bool of_title = lexer_accept(lexer, "title");
    if (!of_title && !lexer_accept(lexer, "bucket"))
        lexer_expected(lexer, "`title` or `bucket`", "write `expect title \"...\"`");
    *(of_title ? &example->expected_title : &example->expected_bucket) =
        span_unquote(parser_take_text(parser, "the expected text"), parser->arena);
}

static struct block parse_statements(struct parser *parser, struct example *example)
{
    struct lexer *lexer = &parser->lexer;
    struct block block = {0};
    for (struct span opening = parser_open_block(parser); parser_block_goes_on(parser, opening);) {
        struct span where = lexer->token.span;
        if (lexer_accept(lexer, "frame")) {
            parse_frame(parser, &block);
        } else if (lexer_accept(lexer, "repeat")) {
            parse_repeat(parser, &block, example);
        } else if (lexer_accept(lexer, "expect")) {
            parse_expectation(parser, example);
        } else if (lexer_accept(lexer, "thread")) {
            add_statement(parser, &block, STATEMENT_THREAD);
            block.weight++;
        } else {
            parse_sets(parser, &block, false);
        }
        if (block.weight > LIMIT_EXAMPLE_FRAMES)
            lexer_fail(lexer, where, "repeat fewer times, and set `stack.depth` if it matters",
                       "this example is past the limit of %d frames (LIMIT_EXAMPLE_FRAMES)",
                       LIMIT_EXAMPLE_FRAMES);
    }
    return block;
}

/* A message's example is a program's output, and need not expect any facts. */
void parse_example(struct parser *parser, bool of_message, struct example **list, size_t *count)
{
    struct span keyword = lexer_take(&parser->lexer).span;
    struct span name =
        parser_take_text(parser, of_message ? "a program's output" : "the example's name");
    bool has_body = !of_message || lexer_at(&parser->lexer, "{");
    if (!parser->thorough) {
        if (has_body)
            lexer_skip_block(&parser->lexer);
        return;
    }
    struct example *example = ARENA_PUSH(parser->arena, *list, *count);
    example->name = span_unquote(name, parser->arena);
    example->source = keyword;
    example->matches = span_is(keyword, "matches");
    example->statements = has_body ? parse_statements(parser, example).first : NULL;
}
