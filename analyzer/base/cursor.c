#include "base/cursor.h"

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

uint8_t *store_uint(uint8_t *at, size_t width, uint64_t value, bool big_endian)
{
    for (size_t i = 0; i < width; i++)
        at[big_endian ? width - 1 - i : i] = (uint8_t)(value >> 8 * i);
    return at + width;
}
