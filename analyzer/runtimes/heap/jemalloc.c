/* jemalloc 5.2 and 5.3. An extent's record is its bits, address and size, and at its ninth word a
 * map of the free regions of a slab. No symbol leads to the records, so they are searched for. */
#include "process/memory.h"
#include "process/thread_storage.h"
#include "runtimes/heap/lookup.h"

enum { PAGE = 4096, SLAB_BIT = 12, FREE_MAP_WORD = 8, MOST_REGIONS = 512, STORAGE_SIZE = 4096 };

struct extent_search {
    uint64_t address;
    struct heap_block found;
};

/* Sizes go up by a quarter of the last power of two, from 64 on. */
static uint64_t size_of_class(uint64_t index)
{
    if (index < 5)
        return index ? 16 * index : 8;
    return index < 5 + 4 * 40 ? (4 + (index - 5) % 4 + 1) * (UINT64_C(16) << (index - 5) / 4) : 0;
}

/* The class begins at one bit or another, by the release; the count of free regions follows it. */
static bool read_slab(struct extent_search *search, const uint64_t words[RECORD_WORDS],
                      unsigned class_bit)
{
    uint64_t region = size_of_class(words[0] >> class_bit & 0xff), size = words[2] / PAGE * PAGE;
    if (!region || size % region || size / region > MOST_REGIONS || words[1] % PAGE ||
        words[0] >> (class_bit == 20 ? 17 : 16) & 3)
        return false;
    uint64_t free_count = 0;
    for (uint64_t i = 0; i < size / region; i++)
        free_count += words[FREE_MAP_WORD + i / 64] >> i % 64 & 1;
    if (free_count != (words[0] >> (class_bit + 8) & 0x3ff))
        return false;
    uint64_t index = (search->address - words[1]) / region;
    search->found = lookup_block_in_row(words[1], region, search->address);
    if (words[FREE_MAP_WORD + index / 64] >> index % 64 & 1)
        search->found.state = BLOCK_FREE;
    return true;
}

static bool take_extent(void *data, const uint64_t words[RECORD_WORDS])
{
    enum { COMMITTED_BIT = 13, ACTIVE = 0, DIRTY = 1, MUZZY = 2 };
    struct extent_search *search = data;
    uint64_t size = words[2] / PAGE * PAGE, state = words[0] >> 17 & 7;
    if (search->address - words[1] >= size || words[0] >> 45 || !(words[0] >> COMMITTED_BIT & 1) ||
        words[3])
        return words[0] >> SLAB_BIT & 1 && search->address - words[1] < size && !(words[0] >> 45) &&
               read_slab(search, words, 18);
    if (words[0] >> SLAB_BIT & 1 && state == ACTIVE)
        return read_slab(search, words, 20);
    uint64_t usable = size_of_class(words[0] >> 20 & 0xff);
    if (state == ACTIVE && (usable == size || usable + PAGE == size))
        search->found = (struct heap_block){BLOCK_IN_USE, words[1], size, .usable = usable};
    else if ((state == DIRTY || state == MUZZY) && !search->found.state)
        search->found =
            (struct heap_block){BLOCK_FREE, words[1] / PAGE * PAGE, size, .usable = size};
    return false;
}

/* A bin of a thread's cache is a pointer into a stack of blocks, and two words on, the low bits of
 * that stack's two ends. */
static bool is_cached(struct module *module, const struct dump_thread *thread, uint64_t block)
{
    struct process *process = module->process;
    uint64_t storage = thread_storage_of(module, thread);
    const struct words words = memory_words(process, storage, storage + STORAGE_SIZE);
    for (size_t i = 0; storage && i + 2 < words.count; i++) {
        uint64_t top = words.values[i];
        uint16_t full = (uint16_t)(words.values[i + 2] >> 16),
                 empty = (uint16_t)(words.values[i + 2] >> 32);
        uint16_t held = (uint16_t)(empty - top), room = (uint16_t)(empty - full);
        if (top % 8 || full % 8 || empty % 8 || held > room || room > STORAGE_SIZE ||
            words.values[i + 2] >> 48)
            continue;
        for (uint64_t at = top; at < top + held; at += 8)
            if (memory_peek(process, at) == block)
                return true;
    }
    return false;
}

bool jemalloc_block_around(struct module *module, uint64_t address, struct heap_block *block)
{
    const struct dump *dump = module->process->dump;
    struct extent_search search = {.address = address};
    lookup_scan(module->process, 64, take_extent, &search);
    *block = search.found;
    for (size_t i = 0; block->state == BLOCK_IN_USE && i < smaller_of(dump->thread_count, 256); i++)
        if (is_cached(module, &dump->threads[i], block->address))
            block->state = BLOCK_FREE;
    return block->state != BLOCK_NONE;
}
