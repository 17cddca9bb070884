#include "names/formula.h"

#include <ctype.h>

enum { MOST_PARTS = 256 };

struct formula_parser {
    const char *text, *at;
    struct arena *arena;
    struct formula_mistake *mistake;
    size_t parts;
};

static const struct formula *fail(struct formula_parser *parser, const char *message)
{
    if (!parser->mistake->message)
        *parser->mistake = (struct formula_mistake){(size_t)(parser->at - parser->text), message};
    return NULL;
}

static void skip_blanks(struct formula_parser *parser)
{
    parser->at += strspn(parser->at, " \t");
}

static bool accept(struct formula_parser *parser, const char *sign)
{
    skip_blanks(parser);
    bool is_there = string_starts_with(parser->at, sign);
    parser->at += is_there ? strlen(sign) : 0;
    return is_there;
}

static struct formula *begin(struct formula_parser *parser, enum formula_kind kind)
{
    skip_blanks(parser);
    struct formula *formula = ARENA_NEW(parser->arena, struct formula);
    *formula = (struct formula){kind, .column = (size_t)(parser->at - parser->text)};
    return formula;
}

/* With its scopes. NULL if there is none. */
static const char *take_word(struct formula_parser *parser)
{
    const char *start = parser->at;
    while (isalnum((unsigned char)*parser->at) || *parser->at == '_' ||
           (unsigned char)*parser->at > '~' || string_starts_with(parser->at, "::"))
        parser->at += *parser->at == ':' ? 2 : 1;
    return parser->at > start ? arena_substring(parser->arena, start, (size_t)(parser->at - start))
                              : NULL;
}

/* Only a cast has words and then stars between its brackets. */
static struct formula *take_cast(struct formula_parser *parser)
{
    const char *start = parser->at + 1 + strspn(parser->at + 1, " \t");
    const char *end = start + strcspn(start, "()"), *last = end;
    uint64_t stars = 0;
    while (last > start && strchr("* \t", last[-1]))
        stars += *--last == '*';
    if (*end != ')' || !stars || last == start ||
        !(isalpha((unsigned char)*start) || *start == '_'))
        return NULL;
    parser->at = start;
    struct formula *cast = begin(parser, FORMULA_CAST);
    cast->name = arena_substring(parser->arena, start, (size_t)(last - start));
    cast->number = stars;
    parser->at = end + 1;
    return cast;
}

/* NOLINTBEGIN(misc-no-recursion): bounded by MOST_PARTS. */
static const struct formula *parse_unary(struct formula_parser *parser);

static const struct formula *parse_primary(struct formula_parser *parser)
{
    if (accept(parser, "(")) {
        const struct formula *inner = parse_unary(parser);
        return inner && !accept(parser, ")") ? fail(parser, "expected `)`") : inner;
    }
    struct formula *formula = begin(parser, FORMULA_NAME);
    bool is_register = accept(parser, "$"), is_negative = !is_register && accept(parser, "-");
    formula->name = take_word(parser);
    if (!formula->name)
        return fail(parser, "expected a name, a number or a $register");
    if (is_register) {
        formula->kind = FORMULA_REGISTER;
    } else if (is_negative || isdigit((unsigned char)*formula->name)) {
        formula->kind = FORMULA_NUMBER;
        if (!string_to_number(formula->name, &formula->number)) {
            parser->at = parser->text + formula->column;
            return fail(parser, "this is not a whole number");
        }
        formula->number = is_negative ? -formula->number : formula->number;
    }
    return formula;
}

static const struct formula *parse_postfix(struct formula_parser *parser)
{
    const struct formula *operand = parse_primary(parser);
    while (operand) {
        struct formula *next;
        if (++parser->parts > MOST_PARTS)
            return fail(parser, "the expression is too long");
        if (accept(parser, ".") || accept(parser, "->")) {
            next = begin(parser, FORMULA_MEMBER);
            if (!(next->name = take_word(parser)))
                return fail(parser, "expected a member's name");
        } else if (accept(parser, "[")) {
            next = begin(parser, FORMULA_INDEX);
            if (!(next->index = parse_unary(parser)) || !accept(parser, "]"))
                return fail(parser, "expected `]`");
        } else {
            break;
        }
        next->operand = operand;
        operand = next;
    }
    return operand;
}

static const struct formula *parse_unary(struct formula_parser *parser)
{
    if (++parser->parts > MOST_PARTS)
        return fail(parser, "the expression is too long");
    skip_blanks(parser);
    struct formula *formula = *parser->at == '(' ? take_cast(parser) : NULL;
    if (!formula && (*parser->at == '*' || *parser->at == '&')) {
        formula = begin(parser, *parser->at == '*' ? FORMULA_FOLLOW : FORMULA_ADDRESS);
        parser->at++;
    }
    if (!formula)
        return parse_postfix(parser);
    formula->operand = parse_unary(parser);
    return formula->operand ? formula : NULL;
}
/* NOLINTEND(misc-no-recursion) */

const struct formula *formula_parse(const char *text, struct formula_mistake *mistake,
                                    struct arena *arena)
{
    *mistake = (struct formula_mistake){0};
    struct formula_parser parser = {text, text, arena, mistake, 0};
    const struct formula *formula = parse_unary(&parser);
    skip_blanks(&parser);
    return formula && *parser.at ? fail(&parser, "expected `.`, `->`, `[` or the end") : formula;
}
