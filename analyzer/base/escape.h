/* Makes untrusted text safe for each kind of output. Invalid UTF-8 never gets through. */
#ifndef COREWISE_BASE_ESCAPE_H
#define COREWISE_BASE_ESCAPE_H

#include "base/compiler.h"
#include "base/text.h"

/* Control characters, invalid bytes and direction overrides become \xNN or \uNNNN. */
void escape_terminal(struct text *out, const char *string);
/* The same, but line breaks stay. */
void escape_terminal_lines(struct text *out, const char *string);
/* With its quotes. */
void escape_json(struct text *out, const char *string);
/* For XML and HTML, in content and in quoted attributes. */
void escape_markup(struct text *out, const char *string);
/* For running text and table cells. */
void escape_markdown(struct text *out, const char *string);

/* A whole line, with its break, escaped for a terminal. */
void escape_line(struct text *out, const char *format, ...) PRINTF_LIKE(2, 3);
/* Fills in a format that has only %s. The arguments are escaped, and the format is not. */
void escape_format(struct text *out, void (*escaper)(struct text *out, const char *string),
                   const char *format, ...) PRINTF_LIKE(3, 4);

/* The length of the valid UTF-8 character at `at` in a terminated string, or 0. */
size_t utf8_decode(const char *at, uint32_t *code_point);
/* What is no character, NUL included, becomes U+FFFD. */
void utf8_add(struct text *out, uint32_t code_point);
/* Whether it has a valid character that escape_terminal() would not let through. */
bool utf8_has_control(const char *string);
/* The string itself if it is valid UTF-8, or else a copy with each bad byte written as \xNN. */
const char *utf8_repaired(const char *string, struct arena *arena);

#endif
