/* Bounds-checked reading of untrusted bytes. Failure is sticky: read a record, then check once. */
#ifndef COREWISE_BASE_CURSOR_H
#define COREWISE_BASE_CURSOR_H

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
uint64_t cursor_uint(struct cursor *cursor, size_t width);
int64_t cursor_int(struct cursor *cursor, size_t width);
uint64_t cursor_uleb(struct cursor *cursor);
int64_t cursor_sleb(struct cursor *cursor);
struct bytes cursor_bytes(struct cursor *cursor, uint64_t size);
/* A string that is terminated inside the data; borrowed from it. */
const char *cursor_string(struct cursor *cursor);
void cursor_skip(struct cursor *cursor, uint64_t size);
void cursor_seek(struct cursor *cursor, uint64_t offset);

/* The low `bits` bits of `value`, as a signed number. */
int64_t sign_extend(uint64_t value, unsigned bits);

#endif
