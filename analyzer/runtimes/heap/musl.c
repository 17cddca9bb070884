/* musl's allocator since 1.2.1. A group of equal slots begins with a pointer to its record, which
 * points back, and has two masks of the slots that are free. Small groups lie in larger ones. */
#include "process/memory.h"
#include "runtimes/heap/lookup.h"

enum { UNIT = 16, PAGE = 4096, HEADER = 4, MAPPED_CLASS = 63, REACH = 256 * 1024 };

/* Past the first twelve, each class is a little under a power of two divided by 7, 6, 5 or 4. */
static uint64_t units_of_class(uint64_t size_class)
{
    static const uint8_t first[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 15};
    if (size_class < COUNT_OF(first))
        return first[size_class];
    return size_class < 48 ? ((UINT64_C(16) << size_class / 4) - 2) / (7 - size_class % 4) : 0;
}

bool musl_block_around(struct module *module, uint64_t address, struct heap_block *block)
{
    struct process *process = module->process;
    const struct mapping *mapping = dump_mapping_at(process->dump, address);
    for (uint64_t group = address - address % UNIT - UNIT;
         mapping && group >= mapping->start && address - group < REACH; group -= UNIT) {
        uint64_t record = memory_peek(process, group);
        if (record < PAGE || record % 8 || memory_peek(process, record + 16) != group)
            continue;
        uint64_t bits = memory_peek(process, record + 32), last = bits & 31, pages = bits >> 12;
        uint64_t stride =
            !last && pages ? pages * PAGE - UNIT : UNIT * units_of_class(bits >> 6 & MAPPED_CLASS);
        uint64_t index = stride ? (address - group - UNIT) / stride : UINT64_MAX;
        if (index > last)
            continue;
        *block = lookup_block_in_row(group + UNIT, stride, address);
        block->usable -= HEADER;
        if ((memory_peek32(process, record + 24) | memory_peek32(process, record + 28)) >> index &
            1)
            block->state = BLOCK_FREE;
        return true;
    }
    return false;
}
