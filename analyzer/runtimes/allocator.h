/* What a heap's own records say about its blocks. */
#ifndef COREWISE_RUNTIMES_ALLOCATOR_H
#define COREWISE_RUNTIMES_ALLOCATOR_H

#include "process/process.h"

struct allocator {
    /* Whether an address in this anonymous mapping is in a heap other than the brk one. */
    bool (*is_heap)(struct process *process, const struct mapping *mapping, uint64_t address);

    /* The size that the header of the block at `address` states, unchecked; or 0. */
    uint64_t (*stated_size)(struct process *process, uint64_t address);
    /* The pointer that was given to free() and is no block's, if free() would read `address` while
     * it holds `value` in a register; or 0. */
    uint64_t (*misled_by)(struct process *process, uint64_t value, uint64_t address);
    /* "malloc" if new blocks are filled with `byte`, "free" if freed ones are; otherwise NULL. */
    const char *(*filling_with)(struct process *process, uint8_t byte);

    /* A large block has a mapping of its own, which free() removes. */
    uint64_t smallest_mapped;
    uint64_t mapped_header;                                /* from that mapping to the block */
    uint64_t (*largest_unmapped)(struct process *process); /* so far; or 0 */
};

/* That of the first runtime that is detected and has one, or else the C library's. */
const struct allocator *allocator_of(struct process *process);

#endif
