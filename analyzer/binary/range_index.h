/* Finds the range of addresses that holds one address. Start from {0}, add every range, then ask.
 */
#ifndef COREWISE_BINARY_RANGE_INDEX_H
#define COREWISE_BINARY_RANGE_INDEX_H

#include "base/arena.h"

struct indexed_range {
    uint64_t start, end;
    uint64_t value;
    uint64_t reach; /* once sorted, the highest end up to here */
};

struct range_index {
    struct indexed_range *ranges;
    size_t count;
    unsigned scans;
};

void range_index_add(struct range_index *index, uint64_t start, uint64_t end, uint64_t value,
                     struct arena *arena);
/* Where ranges overlap, the one that starts last wins, and then the lowest value. */
bool range_index_find(struct range_index *index, uint64_t address, uint64_t *value);

#endif
