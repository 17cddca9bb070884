#include "rules/lexer.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/strings.h"

enum { SHOWN_BEFORE = 120, SHOWN_AFTER = 80, SHOWN_TOKEN = 40 };

static const char triple_quote[] = "\"\"\"";

static bool is_continuation(char c)
{
    return ((unsigned char)c & 0xc0) == 0x80;
}

static size_t count_characters(const char *start, const char *end)
{
    size_t count = 0;
    for (; start < end; start++)
        count += !is_continuation(*start);
    return count;
}

size_t rule_file_line(const struct rule_file *file, const char *at)
{
    size_t line = 1;
    for (const char *c = file->text; (c = memchr(c, '\n', (size_t)(at - c))); c++)
        line++;
    return line;
}

static void add_line_and_caret(struct text *out, const char *line, struct span where)
{
    const char *from = where.start - smaller_of((size_t)(where.start - line), SHOWN_BEFORE);
    const char *to = where.start + smaller_of(strcspn(where.start, "\n"), SHOWN_AFTER);
    while (from < where.start && is_continuation(*from))
        from++;
    while (to > where.start && is_continuation(*to))
        to--;
    text_add(out, "\n    ");
    for (const char *c = from; c < to; c++)
        text_add_char(out, (char)((unsigned char)*c < ' ' ? ' ' : *c));
    text_add(out, "\n    ");
    text_add_repeated(out, ' ', count_characters(from, where.start));
    text_add_char(out, '^');
    const char *end = where.start + smaller_of(where.length, (size_t)(to - where.start));
    text_add_repeated(out, '~', larger_of(count_characters(where.start, end), 1) - 1);
}

bool lexer_fail(struct lexer *lexer, struct span where, const char *hint, const char *format, ...)
{
    if (lexer->failed)
        return false;
    const struct rule_file *file = lexer->file;
    const char *line = line_start(file->text, where.start);

    char problem[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);

    SCOPED(text_free) struct text message = {0};
    text_format(&message, "%s:%zu:%zu: %s", file->name, rule_file_line(file, line),
                count_characters(line, where.start) + 1, problem);
    add_line_and_caret(&message, line, where);
    if (hint)
        text_format(&message, "\n    %s", hint);

    lexer->failed = true;
    lexer->token = (struct token){.kind = TOKEN_END, .span = {where.start, 0}};
    return error_set(lexer->err, ERROR_RULES, "%s", text_string(&message));
}

bool lexer_expected(struct lexer *lexer, const char *what, const char *hint)
{
    struct span found = lexer->token.span;
    if (lexer->token.kind == TOKEN_END)
        return lexer_fail(lexer, (struct span){lexer->previous_end, 0}, hint,
                          "expected %s, but the file ends", what);
    size_t shown = smaller_of(smaller_of(found.length, SHOWN_TOKEN), strcspn(found.start, "\n"));
    return lexer_fail(lexer, found, hint, "expected %s, but found `%.*s`", what, (int)shown,
                      found.start);
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

bool is_word_character(char c)
{
    return (c >= 'a' && c <= 'z') || c == '.' || c == '_' || c == '-' || (c >= 'A' && c <= 'Z') ||
           is_digit(c) || c == '$';
}

/* A no-break space counts as a space, since text copied from a web page is full of them. */
static const char *skip_space(const char *at, bool *new_line)
{
    for (;;) {
        while (*at == ' ')
            at++;
        if (*at == '\n') {
            *new_line = true;
            at++;
        } else if (*at == '#') {
            at = strchrnul(at, '\n');
        } else if (*at == '\t' || *at == '\r' || *at == '\f') {
            at++;
        } else if (at[0] == '\xc2' && at[1] == '\xa0') {
            at += 2;
        } else {
            return at;
        }
    }
}

/* Just past the closing quote, or NULL. */
static const char *end_of_text(const char *start)
{
    bool triple = strncmp(start, triple_quote, 3) == 0;
    for (const char *at = start + (triple ? 3 : 1);;) {
        at += strcspn(at, triple ? "\"\\" : "\"\\\n");
        if (*at == '\\' && at[1] && (triple || at[1] != '\n')) {
            at += 2;
        } else if (*at != '"') {
            return NULL;
        } else if (!triple) {
            return at + 1;
        } else {
            size_t quotes = strspn(at, "\"");
            at += quotes;
            if (quotes >= 3)
                return at;
        }
    }
}

const char *regex_class_end(const char *at)
{
    const char *c = at + 1;
    c += *c == '^';
    c += *c == ']';
    for (bool in_posix_name = false; *c && *c != '\n'; c++) {
        if (*c == '\\' && c[1])
            c++;
        else if (c[0] == '[' && c[1] == ':')
            in_posix_name = true;
        else if (*c == ']' && in_posix_name && c[-1] == ':')
            in_posix_name = false;
        else if (*c == ']')
            return c;
    }
    return at;
}

/* The closing slash, or NULL. A slash in a character class needs no backslash. */
static const char *end_of_regex(const char *start)
{
    bool classes_close = true;
    for (const char *at = start + 1;; at++) {
        at += strcspn(at, "/\\[");
        if (*at == '/')
            return at;
        if (!*at || !at[1])
            return NULL;
        if (*at == '\\') {
            at++;
        } else if (classes_close) {
            const char *close = regex_class_end(at);
            classes_close = close != at;
            at = close;
        }
    }
}

static void read_text(struct lexer *lexer, const char *start)
{
    const char *end = end_of_text(start);
    if (end) {
        lexer->token.kind = TOKEN_TEXT;
        lexer->token.span.length = (size_t)(end - start);
        return;
    }
    const char *curly = strstr(start, "\u201d");
    if (curly && curly < strchrnul(start, '\n'))
        lexer_fail(lexer, (struct span){curly, 1}, "write a straight quote: \"",
                   "this text ends with a curly quote");
    else
        lexer_fail(lexer, (struct span){start, 1},
                   "close it with \" on the same line, or put \"\"\" around several lines",
                   "this text is never closed");
}

static void read_regex(struct lexer *lexer, const char *start)
{
    struct span slash = {start, 1};
    const char *close = end_of_regex(start);
    if (close == start + 1) {
        lexer_fail(lexer, slash, "a comment begins with #", "this regex is empty");
        return;
    }
    size_t flag_count = close ? strspn(close + 1, "ix") : 0;
    if (!close ||
        (memchr(start, '\n', (size_t)(close - start)) && !memchr(close + 1, 'x', flag_count))) {
        lexer_fail(lexer, slash, "close it with /; only one with the flag x may span lines",
                   "this regex is never closed");
        return;
    }
    const char *end = close + 1 + flag_count;
    if (isalpha((unsigned char)*end)) {
        lexer_fail(lexer, (struct span){end, 1},
                   "the flags are i and x; write others inside, as (?m), and a slash as \\/",
                   "unknown regex flag `%c`", *end);
        return;
    }
    lexer->token.kind = TOKEN_REGEX;
    lexer->token.span.length = (size_t)(end - start);
}

static bool looks_like_number(struct span word)
{
    size_t sign = *word.start == '-';
    const char *digits = word.start + sign;
    if (digits[0] == '0' && (digits[1] == 'x' || digits[1] == 'X'))
        return true;
    return is_digit(*digits) && sign + strspn(digits, "0123456789") == word.length;
}

static void read_word(struct lexer *lexer, const char *start)
{
    const char *end = start;
    while (is_word_character(*end) && !(end[0] == '.' && end[1] == '.'))
        end++;
    struct span word = {start, (size_t)(end - start)};
    lexer->token.kind = TOKEN_WORD;
    lexer->token.span = word;
    if (!looks_like_number(word))
        return;

    char digits[32] = "";
    if (word.length < sizeof digits)
        memcpy(digits, start, word.length);
    lexer->token.kind = TOKEN_NUMBER;
    if (!string_to_number(digits, &lexer->token.number))
        lexer_fail(lexer, word, "write a decimal or 0x number that fits in 64 bits",
                   "this is not a valid number");
}

static void refuse_character(struct lexer *lexer, const char *at)
{
    struct span where = {at, 1};
    uint32_t c = 0;
    size_t length = utf8_decode(at, &c);
    if ((c >= 0x2018 && c <= 0x201f) || c == 0xab || c == 0xbb)
        lexer_fail(lexer, where, "write a straight quote: \"", "unexpected curly quote %.*s",
                   (int)length, at);
    else if (c == 0x2026)
        lexer_fail(lexer, where, "write three full stops: ...", "unexpected ellipsis character");
    else if (c == '\'' || c == '`')
        lexer_fail(lexer, where, "text goes in double quotes", "unexpected %c", *at);
    else if (c == '&' || c == ';')
        lexer_fail(lexer, where, "join tests with a comma", "unexpected `%c`", *at);
    else if (c == '|' || c == '(')
        lexer_fail(lexer, where, "put alternatives in `any { }`, one a line", "unexpected `%c`",
                   *at);
    else if (c == '!')
        lexer_fail(lexer, where, "write `not` before the test", "unexpected `!`");
    else if (c == '.')
        lexer_fail(lexer, where, "`...` skips frames", "unexpected `.`");
    else if (length == 0)
        lexer_fail(lexer, where, "save the file as UTF-8", "unexpected byte 0x%02x",
                   (unsigned char)*at);
    else
        lexer_fail(lexer, where, "remove it, or put it inside quotes",
                   "unexpected character %.*s (U+%04X)", (int)length, at, c);
}

static size_t symbol_length(const char *at)
{
    if (at[0] == '.')
        return at[1] == '.' && at[2] == '.' ? 3 : 0;
    if (at[1] == '=' && strchr("=!<>", at[0]))
        return 2;
    return strchr("{}[],:@?~<>=", at[0]) ? 1 : 0;
}

void lexer_resume(struct lexer *lexer, const char *at)
{
    lexer->previous_end = at;
    lexer->token = (struct token){0};
    at = skip_space(at, &lexer->token.starts_line);
    lexer->token.span.start = at;
    if (*at == '"') {
        read_text(lexer, at);
    } else if (*at == '/') {
        read_regex(lexer, at);
    } else if (*at != '.' && is_word_character(*at)) {
        read_word(lexer, at);
    } else if (*at) {
        lexer->token.kind = TOKEN_SYMBOL;
        lexer->token.span.length = symbol_length(at);
        if (lexer->token.span.length == 0)
            refuse_character(lexer, at);
    }
}

struct lexer lexer_over(const struct rule_file *file, struct error *err)
{
    struct lexer lexer = {.file = file, .err = err};
    lexer_resume(&lexer, file->text);
    return lexer;
}

struct token lexer_take(struct lexer *lexer)
{
    struct token taken = lexer->token;
    if (taken.kind != TOKEN_END)
        lexer_resume(lexer, taken.span.start + taken.span.length);
    return taken;
}

bool lexer_then_comes(const struct lexer *lexer, char c)
{
    const char *at = lexer->token.span.start + lexer->token.span.length;
    while (*at == ' ' || *at == '\t')
        at++;
    return *at == c;
}

void lexer_skip_block(struct lexer *lexer)
{
    size_t depth = 0;
    const char *at = lexer_at(lexer, "{") ? lexer->token.span.start : NULL;
    while (at && *(at += strcspn(at, "{}\"#"))) {
        if (*at == '"') {
            at = end_of_text(at);
        } else if (*at == '#') {
            at = strchrnul(at, '\n');
        } else if (*at++ == '{') {
            depth++;
        } else if (--depth == 0) {
            lexer_resume(lexer, at);
            return;
        }
    }
    lexer_expected(lexer, "a whole block in braces", NULL);
}

/* Returns the length of the escape at `at`. One that means nothing stands for itself. */
static size_t unescape(const char *at, char *out)
{
    if (at[1] == 'x' && isxdigit((unsigned char)at[2]) && isxdigit((unsigned char)at[3])) {
        const char digits[] = {at[2], at[3], '\0'};
        *out = (char)strtoul(digits, NULL, 16);
        if (*out)
            return 4;
    }
    static const char names[] = "\"\\nt";
    static const char meanings[] = "\"\\\n\t";
    const char *name = strchr(names, at[1]);
    *out = (char)(name ? meanings[name - names] : '\\');
    return name ? 2 : 1;
}

char *span_unquote(struct span quoted, struct arena *arena)
{
    size_t quotes = quoted.length >= 6 && strncmp(quoted.start, triple_quote, 3) == 0 ? 3 : 1;
    const char *end = quoted.start + quoted.length - quotes;
    char *text = ARENA_ARRAY(arena, char, quoted.length);
    size_t length = 0;
    for (const char *at = quoted.start + quotes; at < end;) {
        if (*at == '\\') {
            at += unescape(at, &text[length++]);
        } else if (*at != '\n') {
            text[length++] = *at++;
        } else {
            /* A line break and the space around it fold into one space; a blank line stays. */
            size_t gap = strspn(at, " \t\r\n");
            while (length > 0 && (text[length - 1] == ' ' || text[length - 1] == '\t'))
                length--;
            if (length > 0 && at + gap < end)
                text[length++] = memchr(at + 1, '\n', gap - 1) ? '\n' : ' ';
            at += gap;
        }
    }
    text[length] = '\0';
    return text;
}

void quote_text(struct text *out, const char *string)
{
    text_add_char(out, '"');
    for (const unsigned char *c = (const unsigned char *)string; *c; c++) {
        if (*c == '"' || *c == '\\')
            text_format(out, "\\%c", *c);
        else if (*c == '\n')
            text_add(out, "\\n");
        else if (*c < ' ' || *c > '~')
            text_format(out, "\\x%02x", *c);
        else
            text_add_char(out, (char)*c);
    }
    text_add_char(out, '"');
}
