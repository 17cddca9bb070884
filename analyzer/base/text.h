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

void text_enlarge(struct text *text, size_t size);

/* To write in place: text_reserve() gives room for `size` bytes at the end, and text_extend() then
 * counts those that were written. Both return where they start. */
static inline char *text_reserve(struct text *text, size_t size)
{
    if (size >= text->capacity - text->length)
        text_enlarge(text, size);
    return text->data + text->length;
}

static inline char *text_extend(struct text *text, size_t size)
{
    char *start = text_reserve(text, size);
    text->length += size;
    text->data[text->length] = '\0';
    return start;
}

static inline void text_add_bytes(struct text *text, const void *data, size_t size)
{
    if (size)
        memcpy(text_extend(text, size), data, size);
}

static inline void text_add(struct text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

static inline void text_add_char(struct text *text, char c)
{
    *text_extend(text, 1) = c;
}

void text_add_repeated(struct text *text, char c, size_t count);
void text_add_decimal(struct text *text, int64_t value);
/* With commas between the thousands. */
void text_add_grouped(struct text *text, uint64_t value);
/* With its "0x". */
void text_add_hex(struct text *text, uint64_t value);
void text_format(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_vformat(struct text *text, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
void text_drop_start(struct text *text, size_t size);
void text_truncate(struct text *text, size_t length);

/* Never NULL; valid until the next change. */
const char *text_string(const struct text *text);
char *text_copy(const struct text *text, struct arena *arena);

#endif
