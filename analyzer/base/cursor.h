/* Bounds-checked reading of untrusted bytes. Failure is sticky: read a record, then check once. */
#ifndef COREWISE_BASE_CURSOR_H
#define COREWISE_BASE_CURSOR_H

#include <assert.h>

#include "base/bytes.h"

struct cursor {
    const uint8_t *data;
    size_t size;
    size_t offset;
    bool big_endian;
    bool failed;
};

static inline struct cursor cursor_over(struct bytes bytes, bool big_endian)
{
    return (struct cursor){.data = bytes.data, .size = bytes.size, .big_endian = big_endian};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return cursor->failed ? 0 : cursor->size - cursor->offset;
}

/* After a failure these give 0, no bytes or NULL. `width` is at most 8. */
static inline struct bytes cursor_bytes(struct cursor *cursor, uint64_t size)
{
    if (cursor->failed || cursor->offset > cursor->size || size > cursor->size - cursor->offset) {
        cursor->failed = true;
        return (struct bytes){0};
    }
    struct bytes bytes = {cursor->data ? cursor->data + cursor->offset : NULL, (size_t)size};
    cursor->offset += (size_t)size;
    return bytes;
}

/* Spelt out so that the compiler makes each a single load on any host. */
static inline uint64_t little_endian_32(const uint8_t *b)
{
    return b[0] | (uint32_t)b[1] << 8 | (uint32_t)b[2] << 16 | (uint32_t)b[3] << 24;
}

static inline uint64_t cursor_uint(struct cursor *cursor, size_t width)
{
    assert(width <= sizeof(uint64_t));
    struct bytes bytes = cursor_bytes(cursor, width);
    if (!cursor->big_endian && bytes.size == 8)
        return little_endian_32(bytes.data) | little_endian_32(bytes.data + 4) << 32;
    if (!cursor->big_endian && bytes.size == 4)
        return little_endian_32(bytes.data);
    uint64_t value = 0;
    for (size_t i = 0; i < bytes.size; i++)
        value = value << 8 | bytes.data[cursor->big_endian ? i : width - 1 - i];
    return value;
}

/* The number at `offset`, or 0. The cursor stays where it is. */
static inline uint64_t cursor_uint_at(struct cursor cursor, uint64_t offset, size_t width)
{
    cursor.offset = 0;
    cursor_bytes(&cursor, offset);
    return cursor_uint(&cursor, width);
}

int64_t cursor_int(struct cursor *cursor, size_t width);
uint64_t cursor_uleb(struct cursor *cursor);
int64_t cursor_sleb(struct cursor *cursor);
/* A string that is terminated inside the data; borrowed from it. */
const char *cursor_string(struct cursor *cursor);
void cursor_skip(struct cursor *cursor, uint64_t size);
void cursor_seek(struct cursor *cursor, uint64_t offset);

/* The low `bits` bits of `value`, as a signed number. */
int64_t sign_extend(uint64_t value, unsigned bits);

/* Gives the address after the number. */
uint8_t *store_uint(uint8_t *at, size_t width, uint64_t value, bool big_endian);

#endif
