/* The marks that glibc's free() leaves, read without its debug information. A small block gets a
 * link to the next free one in its first word, mangled with its own address >> 12 ("safe-linking"),
 * and in the thread's cache a random key in its second. A larger block goes into a bin, or joins
 * the top of the heap. The largest have mappings of their own, which free() removes. */
#include "base/limits.h"
#include "runtimes/libc/libc.h"
#include "runtimes/libc/perturb.h"

enum {
    HEAP_LINK_SHIFT = 12,
    HEAP_ALIGNMENT = 16,
    HEAP_SMALLEST_MAPPED = 128 * 1024,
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
static bool is_linked(struct process *process, const struct heap_block *block, uint64_t link)
{
    uint64_t next = link ^ (block->address >> HEAP_LINK_SHIFT);
    uint64_t header_size = 2 * process->dump->word_size;
    uint64_t size;
    return block->size <= LARGEST_LINKED &&
           (next == 0 || (read_size(process, next, &size) && size == block->size) ||
            (read_size(process, next + header_size, &size) && size == block->size));
}

/* A random word has bits set and clear in every quarter, unlike a count or an address. */
static bool could_be_key(const struct dump *dump, uint64_t word)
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
static bool is_in_bin(struct process *process, const struct heap_block *block,
                      const uint64_t links[2])
{
    size_t word = process->dump->word_size;
    uint64_t header = block->address - 2 * word;
    uint64_t back;
    uint64_t repeated;
    return dump_mapping_at(process->dump, links[1]) &&
           memory_word(process, links[0] + 3 * word, &back) && back == header &&
           memory_word(process, header + block->size, &repeated) && repeated == block->size;
}

static bool is_top(struct process *process, uint64_t address, uint64_t size)
{
    struct region region = memory_region(process, address);
    uint64_t end = address - 2 * process->dump->word_size + size;
    return string_equal(region.kind, "heap") && region.end - end < HEAP_ALIGNMENT;
}

static struct heap_block block_at(struct process *process, uint64_t address)
{
    size_t word = process->dump->word_size;
    struct heap_block block = {.address = address};
    uint64_t first[2];
    if (!read_size(process, address, &block.size))
        return block;
    block.usable = block.size - word;
    bool is_read =
        memory_word(process, address, &first[0]) && memory_word(process, address + word, &first[1]);
    if (is_read && is_linked(process, &block, first[0])) {
        bool has_key = could_be_key(process->dump, first[1]);
        block.state = has_key ? BLOCK_FREE : BLOCK_ONCE_FREE;
        block.marks[0] = first[0];
        block.marks[1] = has_key ? first[1] : 0;
    } else if (is_read && is_in_bin(process, &block, first)) {
        block.state = BLOCK_FREE;
        memcpy(block.links, first, sizeof first);
    } else if (is_read && is_top(process, address, block.size)) {
        block = (struct heap_block){.state = BLOCK_FREE, .address = address};
    } else if (memory_peek(process, address + block.usable) & PREVIOUS_IN_USE) {
        block.state = BLOCK_IN_USE;
    }
    return block;
}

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

static bool find_in_page(struct process *process, uint64_t page,
                         bool (*accept)(void *data, uint64_t address), void *data)
{
    if (!dump_mapping_at(process->dump, page << HEAP_LINK_SHIFT))
        return false;
    for (uint64_t offset = 0; offset < 1U << HEAP_LINK_SHIFT; offset += HEAP_ALIGNMENT)
        if (accept(data, (page << HEAP_LINK_SHIFT) + offset))
            return true;
    return false;
}

/* The last block's link is its own page number. Any other link gives that of the block after it,
 * if the two are close: each step undoes twelve more bits of the mangling. A bin's last block links
 * to the bin, in the arena, which links back. */
static bool find_by_mark(struct process *process, uint64_t link,
                         bool (*accept)(void *data, uint64_t address), void *data)
{
    enum { WIDEST_FIELD = 64 }; /* that may have been added to the link */
    const uint64_t word = process->dump->word_size;
    if (dump_mapping_at(process->dump, link))
        return accept(data, memory_peek(process, link + 3 * word) + 2 * word);
    uint64_t next = link;
    for (unsigned bits = 0; bits < 64; bits += HEAP_LINK_SHIFT)
        next = link ^ (next >> HEAP_LINK_SHIFT);
    for (uint64_t field = 0; field <= WIDEST_FIELD; field += process->dump->word_size)
        if (find_in_page(process, link - field, accept, data))
            return true;
    return find_in_page(process, next >> HEAP_LINK_SHIFT, accept, data);
}

/* A header that once was the top's stays behind inside later blocks, so the top does not count. */
static bool freed_around(struct process *process, uint64_t address, struct heap_block *block)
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
        if (size <= back || size >= heap->end - heap->start)
            continue;
        *block = block_at(process, start);
        if (block->state == BLOCK_FREE && address - start < block->usable)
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

static bool is_in_fast_bin(struct process *process, const struct heap_block *block)
{
    const struct mapping *data = library_data(process);
    uint64_t own = own_heap_of(process->dump, block->address);
    return arena_lists(process, own, own + ARENA_HEAD, block) ||
           (data && arena_lists(process, searched_from(data), data->end, block));
}

/* The thread's cache is itself a block, of counts and then the first free block of each size. */
static uint64_t key_of_cache(struct process *process, uint64_t cache)
{
    enum { SMALLEST_CACHE = 0x240, LARGEST_CACHE = 0x400 };
    uint64_t size, key = 0;
    if (!read_size(process, cache, &size) || size < SMALLEST_CACHE || size > LARGEST_CACHE)
        return 0;
    for (uint64_t at = 0; at < size && !key; at += sizeof cache)
        key = block_at(process, memory_peek(process, cache + at)).marks[1];
    return key;
}

static uint64_t cache_key(struct process *process, const struct dump_thread *thread, uint64_t value)
{
    enum { STORAGE_REACH = 1024 };
    uint64_t storage = thread->thread_pointer, key = 0;
    if (process->dump->word_size != sizeof key || storage < STORAGE_REACH ||
        !could_be_key(process->dump, value))
        return 0;
    for (uint64_t at = storage - STORAGE_REACH; at < storage + STORAGE_REACH && !key;
         at += sizeof key)
        key = key_of_cache(process, memory_peek(process, at));
    return key;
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
    for (uint64_t at = searched_from(data); at < data->end && memory_word(process, at, &padding);
         at += word)
        if (padding == DEFAULT_PADDING && memory_word(process, at - word, &trimming) &&
            memory_word(process, at + word, &mapping) && mapping > HEAP_SMALLEST_MAPPED &&
            trimming == 2 * mapping)
            return mapping;
    return 0;
}

const struct allocator glibc_allocator = {
    .is_heap = is_own_heap,
    .block_at = block_at,
    .stated_size = stated_size,
    .freed_around = freed_around,
    .is_still_free = is_in_fast_bin,
    .find_by_mark = find_by_mark,
    .common_mark = cache_key,
    .misled_by = misled_by,
    .filling_with = perturb_filling_with,
    .smallest_mapped = HEAP_SMALLEST_MAPPED,
    .mapped_header = HEAP_ALIGNMENT,
    .largest_unmapped = largest_unmapped,
};
