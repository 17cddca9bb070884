/* What can be told of glibc's heap without a walk of it, and without its debug information. The
 * largest blocks have mappings of their own, which free() removes. */
#include "base/limits.h"
#include "runtimes/libc/libc.h"
#include "runtimes/libc/perturb.h"

enum {
    HEAP_ALIGNMENT = 16,
    HEAP_SMALLEST_MAPPED = 128 * 1024,
    IS_MAPPED = 2, /* flags in a header's size */
    IN_OTHER_ARENA = 4,
    SIZE_FLAGS = 7,
    LIBRARY_DATA = 64 * 1024, /* searched for the allocator's own variables */
};

static uint64_t stated_size(struct process *process, uint64_t address)
{
    return memory_peek(process, address - process->dump->word_size) & ~(uint64_t)SIZE_FLAGS;
}

/* A thread's heap is aligned to its largest size. */
static uint64_t own_heap_span(const struct dump *dump)
{
    return dump->word_size == 8 ? MIB(64) : MIB(1);
}

static uint64_t own_heap_of(const struct dump *dump, uint64_t address)
{
    return address - address % own_heap_span(dump);
}

/* It starts with {arena, previous heap, size in use}, and its unused end is inaccessible. */
static bool is_own_heap(struct process *process, const struct mapping *mapping, uint64_t address)
{
    const struct dump *dump = process->dump;
    uint64_t span = own_heap_span(dump), start = own_heap_of(dump, address);
    if (start < mapping->start)
        return false;
    const struct mapping *next = mapping + 1;
    if (start == mapping->start && next < dump->mappings + dump->mapping_count &&
        next->permits_known && !next->permits && next->start == mapping->end &&
        next->end == start + span)
        return true;
    uint64_t arena = memory_peek(process, start);
    uint64_t size = memory_peek(process, start + 2 * dump->word_size);
    return arena > span && arena % span < 256 && size && size <= span &&
           size % dump->page_size == 0;
}

/* Where a header says that its block is not the main arena's, free() reads the start of that heap.
 * It holds the block's address, or its header's. */
static uint64_t misled_by(struct process *process, uint64_t value, uint64_t address)
{
    size_t word = process->dump->word_size;
    for (uint64_t skip = 0; skip <= 2; skip += 2) {
        uint64_t block = value + skip * word, header;
        if (own_heap_of(process->dump, block) != address)
            continue;
        /* A core leaves constants out, and their binary may be missing. */
        if (memory_word(process, block - word, &header)
                ? (header & (IS_MAPPED | IN_OTHER_ARENA)) == IN_OTHER_ARENA
                : string_equal(memory_region(process, block).kind, "read-only"))
            return block;
    }
    return 0;
}

/* The initialised variables of the C library, or of a program that has it linked in. */
static const struct mapping *library_data(struct process *process)
{
    const struct dump *dump = process->dump;
    const struct module *owner = process->executable;
    for (size_t i = 0; i < process->module_count; i++)
        if (runtime_libc.detect(&process->modules[i]))
            owner = &process->modules[i];
    if (!owner)
        return NULL;
    for (size_t i = dump_mapping_from(dump, owner->start);
         i < dump->mapping_count && dump->mappings[i].start < owner->end; i++)
        if (dump->mappings[i].permits & PERMIT_WRITE)
            return &dump->mappings[i];
    return NULL;
}

/* free() raises the threshold for mapping a block to the size of one that it unmaps, and that for
 * trimming the heap to twice as much. The heap's padding lies between the two. */
static uint64_t largest_unmapped(struct process *process)
{
    enum { DEFAULT_PADDING = 128 * 1024 };
    const struct mapping *data = library_data(process);
    size_t word = process->dump->word_size;
    if (!data)
        return 0;
    uint64_t padding, trimming, mapping;
    /* The linker puts the library's variables after the program's. */
    for (uint64_t at = data->end - smaller_of(data->end - data->start, LIBRARY_DATA);
         at < data->end && memory_word(process, at, &padding); at += word)
        if (padding == DEFAULT_PADDING && memory_word(process, at - word, &trimming) &&
            memory_word(process, at + word, &mapping) && mapping > HEAP_SMALLEST_MAPPED &&
            trimming == 2 * mapping)
            return mapping;
    return 0;
}

const struct allocator glibc_allocator = {
    .is_heap = is_own_heap,
    .stated_size = stated_size,
    .misled_by = misled_by,
    .filling_with = perturb_filling_with,
    .smallest_mapped = HEAP_SMALLEST_MAPPED,
    .mapped_header = HEAP_ALIGNMENT,
    .largest_unmapped = largest_unmapped,
};
