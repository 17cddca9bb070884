/* Sorting an array, and searching one that is sorted by an address. */
#ifndef COREWISE_BASE_SORTED_H
#define COREWISE_BASE_SORTED_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Unlike qsort(), it takes NULL for an empty array. */
#define SORT(items, count, compare)                                                                \
    ((count) > 1 ? qsort(items, count, sizeof(*(items)), compare) : (void)0)

/* For items whose first member is a uint64_t. */
static inline int by_first_member(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* For items whose first member is a string. */
static inline int by_first_string(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* How many of the items have a `member`, which is a uint64_t, of at most `address`. */
#define COUNT_UP_TO(items, count, member, address)                                                 \
    ((count) ? count_up_to(&(items)->member, count, sizeof(*(items)), address) : 0)

static inline size_t count_up_to(const uint64_t *first, size_t count, size_t stride,
                                 uint64_t address)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (*(const uint64_t *)(const void *)((const char *)first + middle * stride) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#endif
