#include "base/text.h"

#include <stdio.h>

#include "base/heap.h"

void text_free(struct text *text)
{
    free(text->data);
    *text = (struct text){0};
}

void text_enlarge(struct text *text, size_t size)
{
    if (size > SIZE_MAX / 4 || text->length > SIZE_MAX / 4)
        heap_exhausted();
    text->capacity = 2 * text->length + size + 256;
    text->data = heap_resize(text->data, text->capacity, 1);
    text->data[text->length] = '\0';
}

void text_add_repeated(struct text *text, char c, size_t count)
{
    memset(text_extend(text, count), c, count);
}

static inline void add_digits(struct text *text, uint64_t value, unsigned base)
{
    char digits[20];
    size_t at = sizeof digits;
    do {
        digits[--at] = "0123456789abcdef"[value % base];
        value /= base;
    } while (value);
    text_add_bytes(text, digits + at, sizeof digits - at);
}

void text_add_decimal(struct text *text, int64_t value)
{
    if (value < 0)
        text_add_char(text, '-');
    add_digits(text, value < 0 ? 0 - (uint64_t)value : (uint64_t)value, 10);
}

void text_add_grouped(struct text *text, uint64_t value)
{
    if (value < 1000) {
        add_digits(text, value, 10);
        return;
    }
    text_add_grouped(text, value / 1000);
    text_format(text, ",%03u", (unsigned)(value % 1000));
}

void text_add_hex(struct text *text, uint64_t value)
{
    text_add_bytes(text, "0x", 2);
    add_digits(text, value, 16);
}

void text_vformat(struct text *text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    text_reserve(text, 128);
    size_t room = text->capacity - text->length;
    int result = vsnprintf(text->data + text->length, room, format, arguments);
    size_t length = result < 0 ? 0 : (size_t)result;
    char *start = text_extend(text, length);
    if (length >= room)
        vsnprintf(start, length + 1, format, again);
    va_end(again);
}

void text_format(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, format, arguments);
    va_end(arguments);
}

void text_drop_start(struct text *text, size_t size)
{
    if (size)
        memmove(text->data, text->data + size, text->length - size);
    text_truncate(text, text->length - size);
}

void text_truncate(struct text *text, size_t length)
{
    if (length < text->length) {
        text->length = length;
        text->data[length] = '\0';
    }
}

const char *text_string(const struct text *text)
{
    return text->data ? text->data : "";
}

char *text_copy(const struct text *text, struct arena *arena)
{
    return arena_substring(arena, text->data, text->length);
}
