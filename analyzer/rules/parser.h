/* Reads a rule file into a set of rules, checking names and types as it goes. */
#ifndef COREWISE_RULES_PARSER_H
#define COREWISE_RULES_PARSER_H

#include "rules/syntax.h"

/* Borrows `file`. What one file says of another is checked later, by rules_link(). */
bool parse_file(struct rules *rules, const struct rule_file *file, struct error *err);

/* The rest is shared by the parser's own files. After a mistake, which the lexer keeps, every
 * function still returns something that can be stored. */
struct parser {
    struct lexer lexer;
    struct rules *rules;
    struct arena *arena;
    bool thorough; /* otherwise regexes, templates and examples are taken on trust */
    size_t depth;

    struct frame_set *set; /* being defined, or NULL in a rule */
    bool in_call;
    bool in_frame;
    bool in_guard;
    bool negated;
    struct string_list labels; /* what this rule's templates may use */
    struct string_list groups;
    struct reference *label_uses; /* in its guards */
    size_t label_use_count;
};

/* Takes a `{`, and returns its place for parser_block_goes_on(), which takes the `}`. */
struct span parser_open_block(struct parser *parser);
bool parser_block_goes_on(struct parser *parser, struct span opening);
/* Counts one more level of nesting; false past the limit. The caller lowers `depth` again. */
bool parser_descend(struct parser *parser);
/* The next token, copied; "" after a mistake. */
const char *parser_take_name(struct parser *parser, const char *what);
struct span parser_take_text(struct parser *parser, const char *what);
struct span parser_span_from(const struct parser *parser, const char *start);
/* "did you mean ...?", or `otherwise`. */
const char *suggest_name(struct string_list names, const char *word, const char *otherwise,
                         struct arena *arena);
struct string_list split_words(const char *words, struct arena *arena);

/* Fails at the next token, which should have been one of `keywords`. */
void parser_refuse_keyword(struct parser *parser, const char *what, const char *keywords);

/* One more alternative of the set. */
void parse_set_line(struct parser *parser, struct frame_set *set);

/* parse_rule.c */
void parse_rule(struct parser *parser);
void parse_fields(struct parser *parser, struct rule *rule);

/* parse_test.c */
struct test *parse_test_line(struct parser *parser);
struct test *parse_test_block(struct parser *parser, enum test_kind kind);
struct frame_set *parser_set_named(struct parser *parser, const char *name);

/* parse_value.c */
struct path parse_path(struct parser *parser);
/* A number, text, constant, true or false, which must suit what `path` names. */
struct operand parse_literal(struct parser *parser, const struct path *path);
struct regex *parse_regex(struct parser *parser);
void parse_comparison(struct parser *parser, struct test *test);

/* parse_example.c */
/* At `matches` or `rejects`. Adds it to the list only if the parser is `thorough`. */
void parse_example(struct parser *parser, bool of_message, struct example **list, size_t *count);
/* What follows the `=`. */
struct value parse_set_value(struct parser *parser, const struct path *path);

#endif
