/* Parses paths, values and comparisons, and checks their types. */
#include "rules/parser.h"
#include "rules/path.h"

static const char *const operators[] = {
    [COMPARE_EQUAL] = "==",   [COMPARE_UNEQUAL] = "!=", [COMPARE_LESS] = "<",
    [COMPARE_AT_MOST] = "<=", [COMPARE_GREATER] = ">",  [COMPARE_AT_LEAST] = ">=",
    [COMPARE_REGEX] = "~",    [COMPARE_IN] = "in",      [COMPARE_HAS] = "has",
};

static const struct {
    const char *noun;
    const char *hint;
} types[] = {
    [TYPE_BOOL] = {"true or false", "compare it with `== true` or `== false`"},
    [TYPE_INT] = {"a number", "compare it with a number, such as 12 or 0x48"},
    [TYPE_ADDRESS] = {"an address", "compare it with a number, such as 0 or 0x48"},
    [TYPE_TEXT] = {"text", "write `== \"text\"`, `~ /regex/` or `in [\"a\", \"b\"]`"},
    [TYPE_CONSTANT] = {"a named constant", "write `== NAME` or `in [NAME, NAME]`"},
    [TYPE_LIST] = {"a list", "write `has \"text\"` or `has /regex/`"},
};

static bool is_numeric(enum value_type type)
{
    return type == TYPE_INT || type == TYPE_ADDRESS;
}

static bool is_textual(enum value_type type)
{
    return type == TYPE_TEXT || type == TYPE_CONSTANT;
}

static void refuse_type(struct parser *parser, struct span where, const struct path *path,
                        const char *problem)
{
    enum value_type type = path_declaration(path)->type;
    lexer_fail(&parser->lexer, where, types[type].hint, "wrong type: `%s` is %s, %s",
               path_name(path, parser->arena), types[type].noun, problem);
}

static void refuse_name(struct parser *parser, struct span where, const char *name)
{
    struct arena *arena = parser->arena;
    struct string_list names = split_words("stack not known absent any all quiet", arena);
    path_add_fact_names(&names, arena);
    path_add_frame_names(&names, "culprit.", arena);
    if (parser->in_frame)
        path_add_frame_names(&names, "", arena);
    const char *hint =
        suggest_name(names, name, "`corewise rules facts` lists them; text goes in quotes", arena);

    const char *owner = arena_substring(arena, name, strcspn(name, "."));
    if (string_list_has(parser->labels, owner))
        hint = "only templates and the tests after `if` can read a labelled frame";
    else if (string_equal(owner, "args") || string_equal(owner, "argument"))
        hint = "an argument is `arg.NAME`";
    lexer_fail(&parser->lexer, where, hint, "unknown %s `%s`",
               parser->in_frame ? "fact or frame attribute" : "fact", name);
}

static void check_scope(struct parser *parser, struct span where, const struct path *path)
{
    if (path->label && parser->set)
        lexer_fail(&parser->lexer, where, "test the frame's own attributes",
                   "a frame set cannot read the culprit, which frame sets choose");
    if (path->kind != PATH_FACT && !path->label && !parser->in_frame)
        lexer_fail(
            &parser->lexer, where, "put it inside `stack { }`, or write `culprit.` before it",
            "`%s` belongs to a frame, and there is none here", path_name(path, parser->arena));
}

/* A guard may read the frames that `when` labels, wherever in the rule that stands. */
static bool read_labelled(struct parser *parser, struct span where, const char *name,
                          struct path *path)
{
    if (!path_of_label(name, path, parser->arena))
        return false;
    if (parser->in_guard && !path_is_of_culprit(path))
        *ARENA_PUSH(parser->arena, parser->label_uses, parser->label_use_count) =
            (struct reference){.name = path->label, .source = where};
    return parser->in_guard || path_is_of_culprit(path);
}

struct path parse_path(struct parser *parser)
{
    struct span where = parser->lexer.token.span;
    if (parser->lexer.token.kind != TOKEN_WORD)
        lexer_expected(&parser->lexer, "a test",
                       "a test begins with a name, as in `function == \"main\"`");
    const char *name = parser_take_name(parser, "a name");
    struct path path = {0};
    if (path_of_fact(parser->rules, name, &path) || path_of_frame(name, &path) ||
        read_labelled(parser, where, name, &path))
        check_scope(parser, where, &path);
    else if (!parser->lexer.failed)
        refuse_name(parser, where, name);
    parser->rules->tests_bucket |= path_is_fact(&path, FACT_BUCKET_SIGNATURE);
    return path;
}

static void refuse_constant(struct parser *parser, struct span where, const char *word,
                            const struct declaration *declaration)
{
    struct arena *arena = parser->arena;
    struct string_list constants = split_words(declaration->constants, arena);
    const char *all = arena_format(arena, "write one of: %s", declaration->constants);
    lexer_fail(&parser->lexer, where, suggest_name(constants, word, all, arena),
               "`%s` is never `%s`", declaration->name, word);
}

static const char *parse_text_literal(struct parser *parser, const struct path *path)
{
    const struct declaration *declaration = path_declaration(path);
    struct token token = lexer_take(&parser->lexer);
    const char *text = token.kind == TOKEN_TEXT
                           ? span_unquote(token.span, parser->arena)
                           : arena_substring(parser->arena, token.span.start, token.span.length);
    if (declaration->type == TYPE_CONSTANT) {
        if (parser->thorough && !declaration_has_constant(declaration, text))
            refuse_constant(parser, token.span, text, declaration);
    } else if (token.kind == TOKEN_WORD) {
        lexer_fail(&parser->lexer, token.span,
                   arena_format(parser->arena, "did you mean \"%.200s\", in quotes?", text),
                   "`%s` is neither text nor a fact", text);
    }
    return text;
}

struct operand parse_literal(struct parser *parser, const struct path *path)
{
    struct lexer *lexer = &parser->lexer;
    enum value_type type = path_declaration(path)->type;
    struct token token = lexer->token;
    struct operand operand = {.kind = OPERAND_NUMBER};
    if (token.kind == TOKEN_END || token.kind == TOKEN_SYMBOL) {
        lexer_expected(lexer, "a value", types[type].hint);
    } else if (token.kind == TOKEN_NUMBER && is_numeric(type)) {
        bool is_unsigned =
            *token.span.start != '-' &&
            (memchr(token.span.start, 'x', token.span.length) || token.number > INT64_MAX);
        operand.type = is_unsigned ? TYPE_ADDRESS : TYPE_INT;
        operand.number = lexer_take(lexer).number;
    } else if ((lexer_at(lexer, "true") || lexer_at(lexer, "false")) &&
               (type == TYPE_BOOL || path->kind == PATH_ARGUMENT)) {
        operand.type = TYPE_BOOL;
        operand.number = span_is(lexer_take(lexer).span, "true");
    } else if ((token.kind == TOKEN_TEXT || token.kind == TOKEN_WORD) &&
               (is_textual(type) || type == TYPE_LIST)) {
        operand.kind = OPERAND_TEXT;
        operand.text = parse_text_literal(parser, path);
    } else {
        refuse_type(parser, token.span, path, "and this value is not");
    }
    return operand;
}

struct regex *parse_regex(struct parser *parser)
{
    struct regex *regex = regexes_add(parser->rules->regexes, lexer_take(&parser->lexer).span);
    if (!parser->thorough)
        return regex;
    SCOPED(text_free) struct text problem = {0};
    const char *where = NULL;
    if (!regex_compile(regex, &problem, &where))
        lexer_fail(&parser->lexer, (struct span){where, 1},
                   "to match one of ( ) [ ] { } * + ? . | itself, put a backslash before it",
                   "bad regex: %s", text_string(&problem));
    else if (!parser->negated)
        regex_group_names(regex, &parser->groups, parser->arena);
    return regex;
}

/* A bare word is a constant where it can be one, and otherwise the name of another value. */
static bool at_path(struct parser *parser, const struct path *left)
{
    struct span word = parser->lexer.token.span;
    if (parser->lexer.token.kind != TOKEN_WORD || span_is(word, "true") || span_is(word, "false"))
        return false;
    if (memchr(word.start, '.', word.length))
        return true;
    const char *name = arena_substring(parser->arena, word.start, word.length);
    struct path path;
    return path_of_frame(name, &path) && !declaration_has_constant(path_declaration(left), name);
}

static bool types_agree(enum value_type left, enum comparison comparison, enum value_type right)
{
    if (right == TYPE_LIST)
        return comparison == COMPARE_IN && is_textual(left);
    if (is_textual(right))
        return is_textual(left) || left == TYPE_LIST;
    return is_numeric(left) ? is_numeric(right) : left == right;
}

static struct operand *parse_operand(struct parser *parser, struct test *test)
{
    struct lexer *lexer = &parser->lexer;
    struct span where = lexer->token.span;
    enum value_type type = path_declaration(&test->path)->type;
    struct operand *operand = ARENA_NEW(parser->arena, struct operand);
    if (lexer->token.kind == TOKEN_REGEX && (is_textual(type) || type == TYPE_LIST)) {
        if (test->comparison < COMPARE_REGEX)
            lexer_fail(lexer, where, "a regex is matched with `~`",
                       "wrong type: `%s` cannot take a regex", operators[test->comparison]);
        test->cost = path_is_fact(&test->path, FACT_LOG_TEXT) ? COST_BULK : COST_REGEX;
        operand->kind = OPERAND_REGEX;
        operand->regex = lexer->failed ? NULL : parse_regex(parser);
    } else if (test->comparison == COMPARE_REGEX) {
        lexer_expected(lexer, "a regex", "put it between slashes, or compare text with `==`");
    } else if (at_path(parser, &test->path)) {
        struct path path = parse_path(parser);
        if (!types_agree(type, test->comparison, path_declaration(&path)->type))
            refuse_type(parser, where, &test->path, "which cannot be compared with this");
        operand->kind = OPERAND_PATH;
        operand->path = arena_copy(parser->arena, &path, sizeof path);
    } else {
        *operand = parse_literal(parser, &test->path);
    }
    return operand;
}

static void parse_operands(struct parser *parser, struct test *test)
{
    struct lexer *lexer = &parser->lexer;
    struct span where = lexer->token.span;
    if (!lexer_accept(lexer, "[")) {
        const struct operand *only = test->operands = parse_operand(parser, test);
        if (test->comparison == COMPARE_IN &&
            (only->kind != OPERAND_PATH || path_declaration(only->path)->type != TYPE_LIST))
            lexer_fail(lexer, where, "write `in [a, b]`, or compare one value with `==`",
                       "wrong type: `in` takes a list");
        return;
    }
    if (test->comparison < COMPARE_REGEX)
        lexer_fail(lexer, where, "write `in [a, b]`, with `not` before the test to turn it round",
                   "wrong type: `%s` cannot take a list", operators[test->comparison]);
    struct operand **link = &test->operands;
    do {
        *link = parse_operand(parser, test);
        link = &(*link)->next;
    } while (lexer_accept(lexer, ",") && !lexer_at(lexer, "]"));
    if (!lexer_accept(lexer, "]"))
        lexer_expected(lexer, "`,` or `]`", "a list is written [a, b]");
}

static bool suits(enum comparison comparison, enum value_type type)
{
    switch (comparison) {
    case COMPARE_EQUAL:
    case COMPARE_UNEQUAL:
    case COMPARE_IN:
        return type != TYPE_LIST;
    case COMPARE_REGEX:
        return is_textual(type);
    case COMPARE_HAS:
        return type == TYPE_LIST;
    default:
        return is_numeric(type);
    }
}

void parse_comparison(struct parser *parser, struct test *test)
{
    struct lexer *lexer = &parser->lexer;
    test->kind = TEST_COMPARE;
    test->path = parse_path(parser);
    enum value_type type = path_declaration(&test->path)->type;
    struct span where = lexer->token.span;
    size_t found = 0;
    while (found < COUNT_OF(operators) && !lexer_accept(lexer, operators[found]))
        found++;

    if (found < COUNT_OF(operators)) {
        test->comparison = (enum comparison)found;
        if (!suits(test->comparison, type))
            refuse_type(parser, where, &test->path,
                        arena_format(parser->arena, "so `%s` does not apply", operators[found]));
        parse_operands(parser, test);
    } else if (lexer_at(lexer, "=")) {
        lexer_expected(lexer, "a comparison", "did you mean `==`?");
    } else if (type == TYPE_BOOL) {
        const struct operand holds = {.kind = OPERAND_NUMBER, .type = TYPE_BOOL, .number = 1};
        test->operands = arena_copy(parser->arena, &holds, sizeof holds);
    } else {
        lexer_expected(lexer, "a comparison", types[type].hint);
    }
    if (path_is_fact(&test->path, FACT_LOG_TEXT))
        *ARENA_PUSH(parser->arena, parser->rules->log_tests, parser->rules->log_test_count) = test;
}
