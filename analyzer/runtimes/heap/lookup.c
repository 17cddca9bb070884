#include "runtimes/heap/lookup.h"

#include "base/limits.h"
#include "process/memory.h"

enum { WINDOW_WORDS = 8192, LONGEST_LIST = 65536 };

void lookup_scan(struct process *process, size_t stride,
                 bool (*take)(void *data, const uint64_t words[RECORD_WORDS]), void *data)
{
    const struct dump *dump = process->dump;
    uint64_t *words = ARENA_ARRAY(process->arena, uint64_t, WINDOW_WORDS + RECORD_WORDS);
    uint64_t budget = LIMIT_SEARCH_SIZE;
    for (const struct mapping *mapping = dump->mappings;
         mapping < dump->mappings + dump->mapping_count; mapping++) {
        if (mapping->path || !(mapping->permits & PERMIT_WRITE))
            continue;
        /* The allocator's records come before its first pages, which is at either end. */
        for (uint64_t at = 0; at < mapping->dumped && budget; at += sizeof *words * WINDOW_WORDS) {
            if (at >= LIMIT_SEARCH_SIZE / 8 && mapping->dumped - at > LIMIT_SEARCH_SIZE / 8)
                continue;
            size_t size = dump_read(dump, mapping->start + at, words,
                                    sizeof *words * (WINDOW_WORDS + RECORD_WORDS));
            budget -= smaller_of(budget, size);
            for (size_t i = 0; i < WINDOW_WORDS && (i + RECORD_WORDS) * sizeof *words <= size;
                 i += stride / sizeof *words)
                if (words[i + 1] && take(data, words + i))
                    return;
        }
    }
}

bool lookup_list_has(struct process *process, uint64_t first, uint64_t block)
{
    for (size_t i = 0; first && first != block && i < LONGEST_LIST; i++)
        first = memory_peek(process, first);
    return first == block;
}

struct heap_block lookup_block_in_row(uint64_t start, uint64_t size, uint64_t address)
{
    return (struct heap_block){BLOCK_IN_USE, address - (address - start) % size, size,
                               .usable = size};
}
