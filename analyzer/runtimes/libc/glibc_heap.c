#include "runtimes/libc/glibc_heap.h"

#include "base/limits.h"
#include "process/memory.h"

enum {
    LARGEST_LINKED = 0x410,
    PREVIOUS_IN_USE = 1, /* flags in a header's size */
    IS_MAPPED = 2,
    IN_OTHER_ARENA = 4,
    SIZE_FLAGS = 7,
    INTERIOR_REACH = 8 * 1024, /* from a field back to the start of its block */
    LIBRARY_DATA = 64 * 1024,  /* searched for the allocator's own variables */
    ARENA_HEAD = 512,          /* of a thread's heap, which holds its arena's lists */
    FAST_BINS = 10,            /* or one more */
    LONGEST_FAST_BIN = 16 * 1024,
};

static bool read_size(struct process *process, uint64_t address, uint64_t *size)
{
    const struct mapping *heap = dump_mapping_at(process->dump, address);
    size_t word = process->dump->word_size;
    uint64_t header;
    if (address % HEAP_ALIGNMENT != 0 || !heap || heap->path || !(heap->permits & PERMIT_WRITE) ||
        !memory_word(process, address - word, &header))
        return false;
    *size = header & ~(uint64_t)SIZE_FLAGS;
    return !(header & IS_MAPPED) && *size >= 4 * word && *size % (2 * word) == 0 &&
           *size <= heap->end - address + 2 * word;
}

/* The cache links blocks, and a fast bin their headers. */
static bool is_linked(struct process *process, const struct heap_block *block)
{
    uint64_t next = block->link ^ (block->address >> HEAP_LINK_SHIFT);
    uint64_t header_size = 2 * process->dump->word_size;
    uint64_t size;
    return block->size <= LARGEST_LINKED &&
           (next == 0 || (read_size(process, next, &size) && size == block->size) ||
            (read_size(process, next + header_size, &size) && size == block->size));
}

bool heap_could_be_key(const struct dump *dump, uint64_t word)
{
    unsigned quarter = (unsigned)dump->word_size * 2;
    uint64_t mask = (UINT64_C(1) << quarter) - 1;
    for (unsigned i = 0; i < 4; i++) {
        uint64_t bits = word >> (i * quarter) & mask;
        if (bits == 0 || bits == mask)
            return false;
    }
    return !dump_mapping_at(dump, word);
}

/* A larger free block is in a doubly linked list, and the header after it repeats its size. */
static bool is_in_bin(struct process *process, const struct heap_block *block)
{
    size_t word = process->dump->word_size;
    uint64_t header = block->address - 2 * word;
    uint64_t back;
    uint64_t repeated;
    return dump_mapping_at(process->dump, block->key) &&
           memory_word(process, block->link + 3 * word, &back) && back == header &&
           memory_word(process, header + block->size, &repeated) && repeated == block->size;
}

static bool is_top(struct process *process, uint64_t address, uint64_t size)
{
    struct region region = memory_region(process, address);
    uint64_t end = address - 2 * process->dump->word_size + size;
    return string_equal(region.kind, "heap") && region.end - end < HEAP_ALIGNMENT;
}

bool heap_freed_at(struct process *process, uint64_t address, struct heap_block *block)
{
    *block = (struct heap_block){.address = address};
    if (!read_size(process, address, &block->size) ||
        !memory_word(process, address, &block->link) ||
        !memory_word(process, address + process->dump->word_size, &block->key))
        return false;
    block->is_linked = is_linked(process, block);
    block->surely_free = !block->is_linked || heap_could_be_key(process->dump, block->key);
    if (block->is_linked || is_in_bin(process, block))
        return true;
    if (!is_top(process, address, block->size))
        return false;
    block->size = 0;
    return true;
}

bool heap_in_use_at(struct process *process, uint64_t address, uint64_t *size)
{
    struct heap_block block;
    uint64_t next_header;
    return read_size(process, address, size) && !heap_freed_at(process, address, &block) &&
           memory_word(process, address + *size - process->dump->word_size, &next_header) &&
           next_header & PREVIOUS_IN_USE;
}

/* A thread's heap is aligned to its largest size, and begins with the address of its arena. */
static uint64_t own_heap_of(const struct dump *dump, uint64_t address)
{
    return address - address % (dump->word_size == 8 ? MIB(64) : MIB(1));
}

bool heap_arena_of(struct process *process, uint64_t address, uint64_t *arena)
{
    uint64_t header;
    *arena = own_heap_of(process->dump, address);
    /* A core leaves constants out, and their binary may be missing. */
    if (!memory_word(process, address - process->dump->word_size, &header))
        return string_equal(memory_region(process, address).kind, "read-only");
    return (header & (IS_MAPPED | IN_OTHER_ARENA)) == IN_OTHER_ARENA;
}

/* A header that once was the top's stays behind inside later blocks, so the top does not count. */
bool heap_freed_around(struct process *process, uint64_t address, struct heap_block *block)
{
    const struct dump *dump = process->dump;
    const struct mapping *heap = dump_mapping_at(dump, address);
    if (!heap || !string_equal(memory_region(process, address).kind, "heap"))
        return false;
    uint64_t last = address - address % HEAP_ALIGNMENT;
    size_t span = (size_t)smaller_of(last - heap->start, INTERIOR_REACH);
    uint8_t bytes[INTERIOR_REACH];
    if (dump_read(dump, last - span, bytes, span) != span)
        return false;

    for (size_t back = 0; back + HEAP_ALIGNMENT <= span; back += HEAP_ALIGNMENT) {
        struct bytes header = {bytes + span - back - dump->word_size, dump->word_size};
        struct cursor cursor = cursor_over(header, dump->big_endian);
        uint64_t size = cursor_uint(&cursor, dump->word_size);
        uint64_t start = last - back;
        if (size > back && size < heap->end - heap->start && heap_freed_at(process, start, block) &&
            block->surely_free && address - start + dump->word_size < block->size)
            return true;
    }
    return false;
}

/* The initialised variables of the C library, or of a program that has it linked in. */
static const struct mapping *library_data(struct process *process)
{
    const struct dump *dump = process->dump;
    const struct module *owner = process->executable;
    for (size_t i = 0; i < process->module_count; i++)
        if (string_starts_with(process->modules[i].name, "libc.so") ||
            string_starts_with(process->modules[i].name, "libc-2."))
            owner = &process->modules[i];
    if (!owner)
        return NULL;
    for (size_t i = dump_mapping_from(dump, owner->start);
         i < dump->mapping_count && dump->mappings[i].start < owner->end; i++)
        if (dump->mappings[i].permits & PERMIT_WRITE)
            return &dump->mappings[i];
    return NULL;
}

/* The linker puts the library's variables after the program's. */
static uint64_t searched_from(const struct mapping *data)
{
    return data->end - smaller_of(data->end - data->start, LIBRARY_DATA);
}

/* An arena has its fast bins in order of size, and then the address of its top. */
static bool is_fast_bin(struct process *process, uint64_t at, uint64_t size)
{
    size_t word = process->dump->word_size;
    uint64_t first_bin = at - (size / (2 * word) - 2) * word;
    for (size_t count = FAST_BINS; count <= FAST_BINS + 1; count++) {
        uint64_t top, top_size;
        if (at < first_bin + count * word && memory_word(process, first_bin + count * word, &top) &&
            read_size(process, top + 2 * word, &top_size) &&
            is_top(process, top + 2 * word, top_size))
            return true;
    }
    return false;
}

static bool list_reaches(struct process *process, uint64_t header, uint64_t address)
{
    for (size_t i = 0; i < LONGEST_FAST_BIN && header != 0; i++) {
        uint64_t block = header + 2 * process->dump->word_size;
        if (block == address)
            return true;
        if (!memory_word(process, block, &header))
            return false;
        header ^= block >> HEAP_LINK_SHIFT;
    }
    return false;
}

static bool arena_lists(struct process *process, uint64_t from, uint64_t to,
                        const struct heap_block *block)
{
    size_t word = process->dump->word_size;
    uint64_t header, size;
    for (uint64_t at = from; at < to && memory_word(process, at, &header); at += word)
        if (read_size(process, header + 2 * word, &size) && size == block->size &&
            is_fast_bin(process, at, size))
            return list_reaches(process, header, block->address);
    return false;
}

bool heap_is_in_fast_bin(struct process *process, const struct heap_block *block)
{
    const struct mapping *data = library_data(process);
    uint64_t own = own_heap_of(process->dump, block->address);
    return arena_lists(process, own, own + ARENA_HEAD, block) ||
           (data && arena_lists(process, searched_from(data), data->end, block));
}

/* The thread's cache is itself a block, of counts and then the first free block of each size. */
static bool key_of_cache(struct process *process, uint64_t cache, uint64_t *key)
{
    enum { SMALLEST_CACHE = 0x240, LARGEST_CACHE = 0x400 };
    uint64_t size, first;
    struct heap_block block;
    if (!read_size(process, cache, &size) || size < SMALLEST_CACHE || size > LARGEST_CACHE)
        return false;
    for (uint64_t at = 0; at < size; at += sizeof first) {
        if (memory_word(process, cache + at, &first) && heap_freed_at(process, first, &block) &&
            block.is_linked && block.surely_free) {
            *key = block.key;
            return true;
        }
    }
    return false;
}

bool heap_cache_key(struct process *process, uint64_t storage, uint64_t *key)
{
    enum { STORAGE_REACH = 1024 };
    uint64_t cache;
    if (process->dump->word_size != sizeof cache || storage < STORAGE_REACH)
        return false;
    for (uint64_t at = storage - STORAGE_REACH; at < storage + STORAGE_REACH; at += sizeof cache)
        if (memory_word(process, at, &cache) && key_of_cache(process, cache, key))
            return true;
    return false;
}

/* free() raises the threshold for mapping a block to the size of one that it unmaps, and that for
 * trimming the heap to twice as much. The heap's padding lies between the two. */
uint64_t heap_largest_unmapped(struct process *process)
{
    enum { DEFAULT_PADDING = 128 * 1024 };
    const struct mapping *data = library_data(process);
    size_t word = process->dump->word_size;
    if (!data)
        return 0;
    uint64_t padding, trimming, mapping;
    for (uint64_t at = searched_from(data); at < data->end && memory_word(process, at, &padding);
         at += word)
        if (padding == DEFAULT_PADDING && memory_word(process, at - word, &trimming) &&
            memory_word(process, at + word, &mapping) && mapping > HEAP_SMALLEST_MAPPED &&
            trimming == 2 * mapping)
            return mapping;
    return 0;
}
