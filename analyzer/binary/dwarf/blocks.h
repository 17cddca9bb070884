/* A packed section of which only the blocks that are asked for take memory. They come from the
 * disk cache, or else from places in the packed stream that one pass has noted.
 *
 * libdw walks from one unit's header to the next by itself, so every header is always there. */
#ifndef COREWISE_BINARY_DWARF_BLOCKS_H
#define COREWISE_BINARY_DWARF_BLOCKS_H

#include "binary/dwarf/section.h"

enum { BLOCK_SIZE = 128 << 10, UNIT_HEAD_SIZE = 1024 };

struct blocks {
    size_t count;
    bool *is_there;
    bool has_failed;

    /* section_cache.c */
    int fd; /* -1 unless the section is mapped from the cache */
    uint64_t *sums;
    char name[128];

    /* section_stream.c */
    struct inflater *front; /* at block `passed` */
    size_t passed;
    struct inflater **marks;
    uint64_t head,
        head_end;        /* where the next unit begins, and the last header that was kept ends */
    uint64_t wanted_end; /* of the last unit that was expected */
    uint8_t *scratch;
};

static inline size_t block_size(const struct debug_section *section, size_t block)
{
    return smaller_of(BLOCK_SIZE, section->bytes.size - block * BLOCK_SIZE);
}

/* The offset after the unit whose first bytes these are, or UINT64_MAX. */
uint64_t unit_after(struct bytes head, uint64_t offset, bool big_endian);

/* Maps the section from the cache, which it first fills if need be. */
bool section_cache_map(struct debug_section *section);
/* Whether the blocks [first, end) are as they were written. If not, the mapping is blank memory
 * again. */
bool section_cache_check(struct debug_section *section, size_t first, size_t end);

/* Inflates the blocks [first, end), and the headers before those. */
bool section_stream_fill(struct debug_section *section, size_t first, size_t end);
void section_stream_close(struct blocks *blocks);

#endif
