/* A growing text buffer. Start from {0}. */
#ifndef COREWISE_BASE_TEXT_H
#define COREWISE_BASE_TEXT_H

#include <stdarg.h>

#include "base/arena.h"

struct text {
    char *data; /* NUL-terminated, or NULL while nothing has been added */
    size_t length;
    size_t capacity;
};

void text_free(struct text *text);
SCOPED_VALUE(text_free, struct text)

void text_add(struct text *text, const char *string);
void text_add_bytes(struct text *text, const void *data, size_t size);
void text_add_char(struct text *text, char c);
void text_add_repeated(struct text *text, char c, size_t count);
void text_add_decimal(struct text *text, int64_t value);
/* With its "0x". */
void text_add_hex(struct text *text, uint64_t value);
void text_format(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_vformat(struct text *text, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
void text_truncate(struct text *text, size_t length);

/* To write in place: text_reserve() gives room for `size` bytes at the end, and text_extend() then
 * counts those that were written. Both return where they start. */
char *text_reserve(struct text *text, size_t size);
char *text_extend(struct text *text, size_t size);

/* Never NULL; valid until the next change. */
const char *text_string(const struct text *text);
char *text_copy(const struct text *text, struct arena *arena);

#endif
