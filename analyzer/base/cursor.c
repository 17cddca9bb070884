#include "base/cursor.h"

#include <assert.h>

struct bytes cursor_bytes(struct cursor *cursor, uint64_t size)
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
static uint64_t little_32(const uint8_t *b)
{
    return b[0] | (uint32_t)b[1] << 8 | (uint32_t)b[2] << 16 | (uint32_t)b[3] << 24;
}

uint64_t cursor_uint(struct cursor *cursor, size_t width)
{
    assert(width <= sizeof(uint64_t));
    struct bytes bytes = cursor_bytes(cursor, width);
    if (!cursor->big_endian && bytes.size == 8)
        return little_32(bytes.data) | little_32(bytes.data + 4) << 32;
    if (!cursor->big_endian && bytes.size == 4)
        return little_32(bytes.data);
    uint64_t value = 0;
    for (size_t i = 0; i < bytes.size; i++)
        value = value << 8 | bytes.data[cursor->big_endian ? i : width - 1 - i];
    return value;
}

int64_t sign_extend(uint64_t value, unsigned bits)
{
    if (bits == 0 || bits >= 64)
        return bits ? (int64_t)value : 0;
    uint64_t sign = UINT64_C(1) << (bits - 1);
    return (int64_t)(((value & (2 * sign - 1)) ^ sign) - sign);
}

int64_t cursor_int(struct cursor *cursor, size_t width)
{
    return sign_extend(cursor_uint(cursor, width), (unsigned)width * 8);
}

static uint64_t read_leb(struct cursor *cursor, unsigned *bits)
{
    uint64_t value = 0;
    uint64_t byte;
    *bits = 0;
    do {
        byte = cursor_uint(cursor, 1);
        if (*bits < 64) {
            value |= (byte & 0x7f) << *bits;
            *bits += 7;
        }
    } while (byte & 0x80);
    return cursor->failed ? 0 : value;
}

uint64_t cursor_uleb(struct cursor *cursor)
{
    unsigned bits;
    return read_leb(cursor, &bits);
}

int64_t cursor_sleb(struct cursor *cursor)
{
    unsigned bits;
    uint64_t value = read_leb(cursor, &bits);
    return sign_extend(value, bits);
}

const char *cursor_string(struct cursor *cursor)
{
    size_t left = cursor_left(cursor);
    size_t length = left ? strnlen((const char *)cursor->data + cursor->offset, left) : 0;
    return (const char *)cursor_bytes(cursor, (uint64_t)length + 1).data;
}

void cursor_skip(struct cursor *cursor, uint64_t size)
{
    cursor_bytes(cursor, size);
}

void cursor_seek(struct cursor *cursor, uint64_t offset)
{
    if (offset > cursor->size)
        cursor->failed = true;
    else
        cursor->offset = (size_t)offset;
}
