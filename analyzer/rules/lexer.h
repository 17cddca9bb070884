/* Splits a rule file into tokens, and reports the first mistake with its place. */
#ifndef COREWISE_RULES_LEXER_H
#define COREWISE_RULES_LEXER_H

#include "base/error.h"
#include "base/text.h"

struct rule_file {
    const char *name;
    const char *text;
    bool shipped;
};

/* A run of a rule file's text. */
struct span {
    const char *start;
    size_t length;
};

enum token_kind { TOKEN_END, TOKEN_WORD, TOKEN_NUMBER, TOKEN_TEXT, TOKEN_REGEX, TOKEN_SYMBOL };

struct token {
    enum token_kind kind;
    struct span span; /* quotes, slashes and flags included */
    bool starts_line;
    uint64_t number;
};

/* Failure is sticky: after it every token is TOKEN_END, so that every loop ends. */
struct lexer {
    const struct rule_file *file;
    struct token token;       /* the next one, not yet taken */
    const char *previous_end; /* of the token before it */
    bool failed;
    struct error *err;
};

struct lexer lexer_over(const struct rule_file *file, struct error *err);
/* Makes the next token the first at or after `at`. */
void lexer_resume(struct lexer *lexer, const char *at);
struct token lexer_take(struct lexer *lexer);
/* Passes over the block that the next token opens, without reading its tokens. */
void lexer_skip_block(struct lexer *lexer);

static inline bool span_is(struct span span, const char *text)
{
    return span.length == strlen(text) && memcmp(span.start, text, span.length) == 0;
}

/* These look for a keyword or a symbol. */
static inline bool lexer_at(const struct lexer *lexer, const char *text)
{
    return span_is(lexer->token.span, text);
}

static inline bool lexer_accept(struct lexer *lexer, const char *text)
{
    if (!lexer_at(lexer, text))
        return false;
    lexer_take(lexer);
    return true;
}

/* Whether the token after the next one begins with `c`, on the same line. */
bool lexer_then_comes(const struct lexer *lexer, char c);

/* Both return false. `hint` may be NULL. */
bool lexer_fail(struct lexer *lexer, struct span where, const char *hint, const char *format, ...)
    PRINTF_LIKE(4, 5);
/* "expected WHAT, but found ...", at the next token. */
bool lexer_expected(struct lexer *lexer, const char *what, const char *hint);

/* What a TOKEN_TEXT stands for. */
char *span_unquote(struct span quoted, struct arena *arena);
/* Appends the TOKEN_TEXT that stands for `string`. */
void quote_text(struct text *out, const char *string);
bool is_word_character(char c);
/* The closing bracket of the character class that opens at `at`; or `at` if its line has none. */
const char *regex_class_end(const char *at);

size_t rule_file_line(const struct rule_file *file, const char *at);

#endif
