/* Finds the freed heap block that a bad pointer was read from, by the marks that glibc's free()
 * leaves. A small block gets a link to the next free one in its first word, mangled with its own
 * address >> 12 ("safe-linking"), and in the thread's cache a random key in its second. A larger
 * block goes into a bin, or joins the top of the heap. */
#include "facts/address.h"
#include "facts/register_origin.h"
#include "modules/memory.h"

enum {
    LINK_SHIFT = 12,
    BLOCK_ALIGNMENT = 16,
    LARGEST_LINKED = 0x410,
    IS_MAPPED = 2, /* a flag in a header's size */
    SIZE_FLAGS = 7,
    WIDEST_OFFSET = 256, /* between a pointer and the fault, where the pointer is not known */
};

struct block {
    uint64_t address;
    uint64_t size; /* with its header; 0 once it has joined the top */
    uint64_t link, key;
    bool surely_free;
};

static bool read_size(struct process *process, uint64_t address, uint64_t *size)
{
    const struct mapping *heap = core_mapping_at(process->core, address);
    size_t word = process->core->word_size;
    uint64_t header;
    if (address % BLOCK_ALIGNMENT != 0 || !heap || heap->path || !(heap->permits & PERMIT_WRITE) ||
        !memory_word(process, address - word, &header))
        return false;
    *size = header & ~(uint64_t)SIZE_FLAGS;
    return !(header & IS_MAPPED) && *size >= 4 * word && *size % (2 * word) == 0 &&
           *size <= heap->end - address + 2 * word;
}

/* The cache links blocks, and a fast bin their headers. */
static bool is_linked(struct process *process, const struct block *block)
{
    uint64_t next = block->link ^ (block->address >> LINK_SHIFT);
    uint64_t header_size = 2 * process->core->word_size;
    uint64_t size;
    return block->size <= LARGEST_LINKED &&
           (next == 0 || (read_size(process, next, &size) && size == block->size) ||
            (read_size(process, next + header_size, &size) && size == block->size));
}

/* malloc() clears the key but leaves the link, so only the key proves that a block is free. A
 * random word has bits set and clear in every quarter, unlike a count or an address. */
static bool looks_random(const struct core *core, uint64_t word)
{
    unsigned quarter = (unsigned)core->word_size * 2;
    uint64_t mask = (UINT64_C(1) << quarter) - 1;
    for (unsigned i = 0; i < 4; i++) {
        uint64_t bits = word >> (i * quarter) & mask;
        if (bits == 0 || bits == mask)
            return false;
    }
    return !core_mapping_at(core, word);
}

/* A larger free block is in a doubly linked list, and the header after it repeats its size. */
static bool is_in_bin(struct process *process, const struct block *block)
{
    size_t word = process->core->word_size;
    uint64_t header = block->address - 2 * word;
    uint64_t back;
    uint64_t repeated;
    return memory_word(process, block->link + 3 * word, &back) && back == header &&
           memory_word(process, header + block->size, &repeated) && repeated == block->size;
}

static bool is_top(struct process *process, const struct block *block)
{
    struct region region = memory_region(process, block->address);
    return string_equal(region.kind, "heap") &&
           block->address - 2 * process->core->word_size + block->size == region.end;
}

static bool read_freed(struct process *process, uint64_t address, struct block *block)
{
    *block = (struct block){.address = address};
    if (!read_size(process, address, &block->size) ||
        !memory_word(process, address, &block->link) ||
        !memory_word(process, address + process->core->word_size, &block->key))
        return false;
    if (is_linked(process, block)) {
        block->surely_free = looks_random(process->core, block->key);
        return true;
    }
    block->surely_free = true;
    if (is_in_bin(process, block))
        return true;
    if (!is_top(process, block))
        return false;
    block->size = 0;
    return true;
}

static struct register_origin origin_of_pointer(const struct subject *subject)
{
    const struct fault *fault = subject->fault;
    const struct registers *registers =
        fault->has_branch ? &fault->branch_registers : &fault->frame->registers;
    struct register_origin origin = {0};
    if (fault->pointer_register != NO_REGISTER)
        return register_origin_find(subject->process,
                                    fault->has_branch ? fault->branch_at : fault->instruction_at,
                                    registers, fault->pointer_register);
    if (fault->has_branch && !fault->branch.has_target) {
        origin.slot = fault->branch.memory[0].address;
        origin.loaded = registers_get(registers, fault->branch.memory[0].base, &origin.object);
    }
    return origin;
}

/* The instructions before the fault show which object the pointer was a field of. */
static bool find_by_origin(const struct subject *subject, struct block *block)
{
    struct register_origin origin = origin_of_pointer(subject);
    uint64_t field;
    if (!origin.loaded || !memory_word(subject->process, origin.slot, &field) ||
        core_data_address(subject->process->core, field) != subject->fault->pointer ||
        !read_freed(subject->process, origin.object, block))
        return false;
    uint64_t offset = origin.slot - origin.object;
    return block->surely_free ? block->size == 0 || offset < block->size : offset == 0;
}

static bool led_to_fault(const struct subject *subject, uint64_t word)
{
    const struct fault *fault = subject->fault;
    word = core_data_address(subject->process->core, word);
    /* String functions round a pointer down, and other code adds to it. */
    return word != 0 && fault->address + WIDEST_OFFSET / 4 - word < WIDEST_OFFSET;
}

static bool marks_led_to_fault(const struct subject *subject, uint64_t address, struct block *block)
{
    return read_freed(subject->process, address, block) && is_linked(subject->process, block) &&
           block->size != 0 &&
           (led_to_fault(subject, block->link) ||
            (block->surely_free && led_to_fault(subject, block->key)));
}

static bool find_in_page(const struct subject *subject, uint64_t page, struct block *block)
{
    if (!core_mapping_at(subject->process->core, page << LINK_SHIFT))
        return false;
    for (uint64_t offset = 0; offset < 1U << LINK_SHIFT; offset += BLOCK_ALIGNMENT)
        if (marks_led_to_fault(subject, (page << LINK_SHIFT) + offset, block))
            return true;
    return false;
}

/* The last block's link is its own page number. Any other link gives that of the block after it,
 * if the two are close: each step undoes twelve more bits of the mangling. */
static bool find_by_value(const struct subject *subject, struct block *block)
{
    uint64_t words[NEARBY_WORDS];
    size_t count = address_nearby_words(subject, words);
    for (size_t i = 0; i < count; i++)
        if (marks_led_to_fault(subject, words[i], block))
            return true;

    const struct fault *fault = subject->fault;
    uint64_t link = fault->has_pointer ? fault->pointer : fault->address;
    uint64_t next = link;
    for (unsigned bits = 0; bits < 64; bits += LINK_SHIFT)
        next = link ^ (next >> LINK_SHIFT);
    return find_in_page(subject, link, block) || find_in_page(subject, next >> LINK_SHIFT, block);
}

/* The thread's cache is itself a block, of counts and then the first free block of each size. */
static bool cache_holds_key(const struct subject *subject, uint64_t cache)
{
    enum { SMALLEST_CACHE = 0x240, LARGEST_CACHE = 0x400 };
    struct process *process = subject->process;
    uint64_t size, first;
    struct block block;
    if (!read_size(process, cache, &size) || size < SMALLEST_CACHE || size > LARGEST_CACHE)
        return false;
    for (uint64_t at = 0; at < size; at += sizeof first)
        if (memory_word(process, cache + at, &first) && read_freed(process, first, &block) &&
            is_linked(process, &block) && block.surely_free && led_to_fault(subject, block.key))
            return true;
    return false;
}

/* Every cached block has the same key, so it shows a use after free even when the pointer has been
 * passed on and nothing says which block it came from. Only a 64-bit key is too long for chance. */
static bool is_cache_key(const struct subject *subject, uint64_t pointer)
{
    enum { STORAGE_REACH = 1024 };
    struct process *process = subject->process;
    uint64_t storage = subject->stack->thread->thread_pointer, cache;
    if (process->core->word_size != sizeof pointer || storage < STORAGE_REACH ||
        !looks_random(process->core, pointer))
        return false;
    for (uint64_t at = storage - STORAGE_REACH; at < storage + STORAGE_REACH; at += sizeof cache)
        if (memory_word(process, at, &cache) && cache_holds_key(subject, cache))
            return true;
    return false;
}

void provide_freed_block(const struct subject *subject)
{
    const struct fault *fault = subject->fault;
    struct crash *crash = subject->crash;
    if (!fault->frame || fault->transfer == TRANSFER_RETURN)
        return;
    /* A heap at a low address has small links, but none below this. */
    enum { SMALLEST_LINK = 0x400 };
    uint64_t pointer = fault->has_pointer ? fault->pointer : fault->address;
    bool could_be_mark =
        pointer >= SMALLEST_LINK && !core_mapping_at(subject->process->core, pointer);
    struct block block;
    if (!(fault->has_pointer && find_by_origin(subject, &block)) &&
        !(could_be_mark && find_by_value(subject, &block))) {
        if (is_cache_key(subject, pointer))
            crash_set_bool(crash, FACT_FREED_STILL, true);
        return;
    }
    crash_set_number(crash, FACT_FREED_BLOCK, block.address);
    crash_set_bool(crash, FACT_FREED_STILL, block.surely_free);
    if (block.size)
        crash_set_number(crash, FACT_FREED_SIZE, block.size - subject->process->core->word_size);
}
