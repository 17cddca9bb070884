/* The words that free() leaves in a block. A small one gets a link to the next free one, and in the
 * thread's cache a key. A larger one is linked both ways into a bin. */
#include "process/memory.h"
#include "runtimes/heap/glibc.h"

uint64_t heap_key(const struct heap *heap)
{
    return heap->key;
}

/* The last block's link is its own page number. Any other gives that of the block after it, if the
 * two are close: each step undoes twelve more bits of the mangling. */
uint64_t glibc_near_link(const struct heap *heap, uint64_t link)
{
    uint64_t next = link;
    for (unsigned bits = 0; bits < 64; bits += LINK_SHIFT)
        next = link ^ next >> LINK_SHIFT;
    return glibc_run_at(heap, next) ? next : link << LINK_SHIFT;
}

/* Among addresses of 32 bits, too many other numbers would pass. */
bool heap_is_link(const struct heap *heap, uint64_t value)
{
    const uint64_t near = glibc_near_link(heap, value);
    return near > UINT32_MAX && glibc_run_at(heap, near | 0xfff);
}

struct heap_marks heap_marks_of(struct heap *heap, const struct heap_block *block)
{
    struct heap_block next;
    const uint64_t link = memory_peek(heap->process, block->address);
    const uint64_t second = memory_peek(heap->process, block->address + heap->word);
    if (!block->size || !glibc_run_at(heap, block->address))
        return (struct heap_marks){0};
    if (block->state == BLOCK_FREE) {
        const bool is_in_bin =
            memory_peek(heap->process, link + 3 * heap->word) == block->address - 2 * heap->word;
        return (struct heap_marks){{link, is_in_bin || second == heap->key ? second : 0}};
    }
    /* A fast bin links headers, and the cache blocks. */
    const uint64_t plain = link ^ block->address >> LINK_SHIFT;
    const bool is_link = !plain || (heap_block_around(heap, plain + 2 * heap->word, &next) &&
                                    plain % heap->alignment == 0 && next.size == block->size);
    return (struct heap_marks){{is_link ? link : 0, 0}};
}

bool heap_find_link(struct heap *heap, uint64_t least, uint64_t count, struct heap_block *block)
{
    if (!heap->summary.is_walked)
        return false;
    for (uint64_t link = least, last_page = 0; link - least < count; link += heap->word) {
        /* A bin's last block links to the bin, in the arena, which links back. */
        const uint64_t near =
            dump_mapping_at(heap->process->dump, link)
                ? memory_peek(heap->process, link + 3 * heap->word) + 2 * heap->word
                : glibc_near_link(heap, link);
        const uint64_t page = near >> LINK_SHIFT << LINK_SHIFT;
        for (uint64_t at = page;
             page != last_page && glibc_run_at(heap, near) && at - page < 1U << LINK_SHIFT;
             at += heap->alignment)
            if (memory_peek(heap->process, at) - least < count &&
                heap_block_around(heap, at, block) && block->address == at &&
                heap_marks_of(heap, block).words[0])
                return true;
        last_page = page;
    }
    return false;
}
