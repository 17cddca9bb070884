#include "binary/range_index.h"

#include "base/sorted.h"

#include <stdlib.h>

/* Sorting costs about as much as this many scans, and most indexes are asked only a few times. */
enum { SCANS_BEFORE_SORTING = 64 };

void range_index_add(struct range_index *index, uint64_t start, uint64_t end, uint64_t value,
                     struct arena *arena)
{
    if (start < end)
        *ARENA_PUSH(arena, index->ranges, index->count) =
            (struct indexed_range){.start = start, .end = end, .value = value};
}

/* The range that wins an overlap comes later. */
static int compare_ranges(const void *left, const void *right)
{
    const struct indexed_range *a = left;
    const struct indexed_range *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->value < b->value) - (a->value > b->value);
}

static const struct indexed_range *scan(const struct range_index *index, uint64_t address)
{
    const struct indexed_range *best = NULL;
    for (size_t i = 0; i < index->count; i++) {
        const struct indexed_range *range = &index->ranges[i];
        if (address - range->start < range->end - range->start &&
            (!best || compare_ranges(range, best) > 0))
            best = range;
    }
    return best;
}

static void sort(struct range_index *index)
{
    qsort(index->ranges, index->count, sizeof *index->ranges, compare_ranges);
    uint64_t reach = 0;
    for (size_t i = 0; i < index->count; i++) {
        reach = larger_of(reach, index->ranges[i].end);
        index->ranges[i].reach = reach;
    }
}

static const struct indexed_range *search(const struct range_index *index, uint64_t address)
{
    size_t low = COUNT_UP_TO(index->ranges, index->count, start, address);
    for (; low > 0 && index->ranges[low - 1].reach > address; low--) {
        if (index->ranges[low - 1].end > address)
            return &index->ranges[low - 1];
    }
    return NULL;
}

bool range_index_find(struct range_index *index, uint64_t address, uint64_t *value)
{
    if (index->count == 0)
        return false;
    if (index->scans < SCANS_BEFORE_SORTING && ++index->scans == SCANS_BEFORE_SORTING)
        sort(index);
    const struct indexed_range *found =
        index->scans < SCANS_BEFORE_SORTING ? scan(index, address) : search(index, address);
    if (found)
        *value = found->value;
    return found != NULL;
}
