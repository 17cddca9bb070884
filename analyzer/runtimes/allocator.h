/* What a heap's own records say about its blocks. */
#ifndef COREWISE_RUNTIMES_ALLOCATOR_H
#define COREWISE_RUNTIMES_ALLOCATOR_H

#include "process/process.h"

enum block_state {
    BLOCK_NONE,
    BLOCK_IN_USE,
    BLOCK_FREE,
    BLOCK_ONCE_FREE, /* it has a mark of free() that would outlast being handed out again */
};

struct heap_block {
    enum block_state state;
    uint64_t address; /* as malloc() returned it */
    uint64_t size;   /* from there to the next block; 0 for one that has merged into unused space */
    uint64_t usable; /* how much of that is the program's */
    /* What free() wrote in it, and a stale pointer would read; 0 for none. */
    uint64_t marks[2]; /* values that lead nowhere */
    uint64_t links[2]; /* pointers to other free memory */
};

struct allocator {
    /* Whether an address in this anonymous mapping is in a heap other than the brk one. */
    bool (*is_heap)(struct process *process, const struct mapping *mapping, uint64_t address);

    /* The block that begins at `address`. */
    struct heap_block (*block_at)(struct process *process, uint64_t address);
    /* The size that such a block's header states, unchecked; or 0. */
    uint64_t (*stated_size)(struct process *process, uint64_t address);
    /* The block that holds `address` and is BLOCK_FREE, if it begins not far below. */
    bool (*freed_around)(struct process *process, uint64_t address, struct heap_block *block);
    /* Settles BLOCK_ONCE_FREE, by a search of the lists of free blocks. */
    bool (*is_still_free)(struct process *process, const struct heap_block *block);

    /* Offers `accept` the addresses of the blocks whose mark or link could be `value`, or a little
     * less, until it takes one. */
    bool (*find_by_mark)(struct process *process, uint64_t value,
                         bool (*accept)(void *data, uint64_t address), void *data);
    /* The mark that all of this thread's freed blocks have, if `value` looks like one; or 0. */
    uint64_t (*common_mark)(struct process *process, const struct dump_thread *thread,
                            uint64_t value);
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
