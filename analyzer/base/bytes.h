/* A borrowed run of bytes. */
#ifndef COREWISE_BASE_BYTES_H
#define COREWISE_BASE_BYTES_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/compiler.h"

struct bytes {
    const uint8_t *data;
    size_t size;
};

/* Empty unless the whole range lies inside `whole`. */
static inline struct bytes bytes_slice(struct bytes whole, uint64_t offset, uint64_t size)
{
    if (!whole.data || offset > whole.size || size > whole.size - offset)
        return (struct bytes){0};
    return (struct bytes){whole.data + offset, (size_t)size};
}

/* Empty if `offset` is past the end. */
static inline struct bytes bytes_from(struct bytes whole, uint64_t offset)
{
    return bytes_slice(whole, offset, whole.size - offset);
}

static inline bool bytes_equal(struct bytes a, struct bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool bytes_start_with(struct bytes whole, const void *prefix, size_t size)
{
    return whole.size >= size && memcmp(whole.data, prefix, size) == 0;
}

#endif
