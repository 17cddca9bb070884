/* mimalloc 2.0.9. A segment is aligned to its size, and begins with a record for each slice. */
#include "process/memory.h"
#include "runtimes/heap/lookup.h"

enum {
    SLICE = 64 * 1024,
    SLICES = 512,
    SLICE_COUNT_AT = 224, /* in a segment */
    RECORDS_AT = 264,
    RECORD_SIZE = 80,
    BACK_AT = 4, /* in a record: how far back that of the page's first slice is */
    COUNTS_AT = 10,
    FREE_AT = 16,
    BLOCK_SIZE_AT = 28,
    LOCAL_FREE_AT = 32,
    THREAD_FREE_AT = 40,
    LARGEST_SHIFTED = 1024,
    SHIFT = 384,
};

bool mimalloc_block_around(struct module *module, uint64_t address, struct heap_block *block)
{
    struct process *process = module->process;
    uint64_t segment = address - address % ((uint64_t)SLICE * SLICES),
             records = segment + RECORDS_AT;
    if (memory_peek(process, segment + SLICE_COUNT_AT) != SLICES)
        return false;
    uint64_t page = records + (address - segment) / SLICE * RECORD_SIZE;
    page -= memory_peek32(process, page + BACK_AT);
    uint64_t size = memory_peek32(process, page + BLOCK_SIZE_AT),
             counts = memory_peek32(process, page + COUNTS_AT);
    uint64_t shift = size <= LARGEST_SHIFTED ? SHIFT : 0;
    uint64_t start = segment + (page - records) / RECORD_SIZE * SLICE + shift;
    uint64_t room = (uint64_t)memory_peek32(process, page) * SLICE - shift;
    if (page < records || size < 8 || counts >> 16 != room / size ||
        address - start >= (counts & 0xffff) * size)
        return false;
    *block = lookup_block_in_row(start, size, address);
    if (lookup_list_has(process, memory_peek(process, page + FREE_AT), block->address) ||
        lookup_list_has(process, memory_peek(process, page + LOCAL_FREE_AT), block->address) ||
        lookup_list_has(process, memory_peek(process, page + THREAD_FREE_AT) & ~UINT64_C(3),
                        block->address))
        block->state = BLOCK_FREE;
    return true;
}
