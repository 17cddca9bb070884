/* glibc's heaps, for the files that walk them. A chunk is two words and then the block: the size of
 * the chunk before if that is free, and its own size with three flags. */
#ifndef COREWISE_RUNTIMES_HEAP_GLIBC_H
#define COREWISE_RUNTIMES_HEAP_GLIBC_H

#include "runtimes/heap/heap.h"

enum {
    CHUNK_FOLLOWS_USED = 1,
    CHUNK_MAPPED = 2,
    CHUNK_OTHER_ARENA = 4,
    CHUNK_FLAGS = 7,
    LINK_SHIFT = 12, /* since 2.32 a link is mangled with its own address, shifted so */
    ARENA_BINS = 127
};

struct heap_arena {
    uint64_t address, bins, top;
    bool is_changing;
};

/* Chunks that follow each other. Its maps have a bit for each place where one could begin. */
struct heap_run {
    uint64_t start, end;
    const struct heap_arena *arena;
    bool is_main, has_top;
    uint64_t *begins, *is_free;
    uint64_t walked_from, walked_to;
};

struct heap {
    struct process *process;
    struct heap_request request;
    struct heap_summary summary;
    uint64_t word, alignment, key;
    struct heap_arena **arenas;
    size_t arena_count;
    struct heap_run *runs; /* sorted */
    size_t run_count;
    struct heap_block *mapped; /* sorted */
    size_t mapped_count;
};

/* In the order that they are called. */
void glibc_find_runs(struct heap *heap);
void glibc_read_lists(struct heap *heap);
void glibc_walk(struct heap *heap, struct heap_run *run);
void glibc_find_mapped(struct heap *heap);

struct heap_run *glibc_run_at(const struct heap *heap, uint64_t address);
/* Where the block that holds such a link would be, to within a page or so. */
uint64_t glibc_near_link(const struct heap *heap, uint64_t link);
/* Whether the thread was running in the C library, and so may be halfway through a change. */
bool glibc_is_busy(const struct heap *heap, const struct dump_thread *thread);
void heap_add_damage(struct heap *heap, struct heap_damage damage);

static inline uint64_t run_index(const struct heap *heap, const struct heap_run *run,
                                 uint64_t chunk)
{
    return (chunk - run->start) >> (heap->alignment == 16 ? 4 : 3);
}

static inline bool bit_at(const uint64_t *map, uint64_t index)
{
    return map[index / 64] >> index % 64 & 1;
}

static inline void set_bit(uint64_t *map, uint64_t index)
{
    map[index / 64] |= UINT64_C(1) << index % 64;
}

#endif
