#include "facts/heap/freed.h"

#include "process/memory.h"

/* Between a pointer and the fault, where the pointer is not known. String functions round a pointer
 * down, and other code adds to it. */
enum { WIDEST_OFFSET = 256, WIDEST_FIELD = 64 };

struct freed_search {
    const struct subject *subject;
    struct heap *heap;
    uint64_t words[NEARBY_WORDS]; /* in the registers, and then on the stack */
    size_t word_count;
    struct heap_block block;
};

static bool is_block(struct heap *heap, uint64_t address, struct heap_block *block)
{
    return heap_summary(heap)->is_walked && heap_block_around(heap, address, block) &&
           block->address == address;
}

static bool is_in_use(struct heap *heap, uint64_t address, struct heap_block *block)
{
    return is_block(heap, address, block) && block->state == BLOCK_IN_USE;
}

/* The instructions before the fault show which object the pointer was a field of, and which that
 * object's own address was a field of, as with a virtual function and its table. */
static bool find_by_origin(struct freed_search *search, const struct load_chain *origin)
{
    struct heap_block *block = &search->block;
    for (size_t i = origin->load_count; i-- > 0;) {
        const struct load *load = &origin->loads[i];
        if (heap_block_around(search->heap, load->slot, block) && load->object >= block->address &&
            (block->state == BLOCK_FREE
                 ? load->slot - block->address < block->usable
                 : load->slot == block->address && heap_marks_of(search->heap, block).words[0]))
            return true;
    }
    return false;
}

static bool led_to_fault(const struct subject *subject, uint64_t word)
{
    word = dump_data_address(subject->process->dump, word);
    return word != 0 && subject->fault->address + WIDEST_FIELD - word < WIDEST_OFFSET;
}

static bool marks_led_to_fault(const struct freed_search *search, uint64_t address,
                               struct heap_block *block)
{
    if (!is_block(search->heap, address, block))
        return false;
    const struct heap_marks marks = heap_marks_of(search->heap, block);
    return led_to_fault(search->subject, marks.words[0]) ||
           led_to_fault(search->subject, marks.words[1]);
}

static bool find_among_words(struct freed_search *search)
{
    for (size_t i = 0; i < search->word_count; i++)
        if (marks_led_to_fault(search, search->words[i], &search->block))
            return true;
    return false;
}

static bool find_by_value(struct freed_search *search, uint64_t pointer)
{
    return find_among_words(search) ||
           heap_find_link(search->heap, pointer - WIDEST_FIELD, WIDEST_FIELD + 1, &search->block);
}

/* A free block's links lead to other free memory, which a call takes for a function, or for a
 * table of virtual functions. That shows even where the code before the call cannot be followed. */
static bool find_by_target(struct freed_search *search)
{
    enum { TABLE_SLOTS = 32 };
    struct process *process = search->subject->process;
    const struct fault *fault = search->subject->fault;
    uint64_t object;
    if (fault->access != ACCESS_EXECUTE || !dump_mapping_at(process->dump, fault->address))
        return false;
    if (find_among_words(search))
        return true;
    if (!registers_get(&fault->frame->registers, process->arch->argument_registers[0], &object) ||
        !is_block(search->heap, object, &search->block))
        return false;
    const uint64_t table = heap_marks_of(search->heap, &search->block).words[0];
    for (size_t i = 0; i < TABLE_SLOTS; i++)
        if (memory_peek(process, table + i * process->dump->word_size) == fault->address)
            return true;
    return false;
}

/* The instructions show that the pointer was read from freed memory, at an offset from a block in
 * use that is too large for it. Gives that block, or 0. */
static uint64_t find_overreach(const struct freed_search *search, uint64_t freed)
{
    const struct load_chain origin = fault_pointer_origin(search->subject);
    struct heap_block block, beyond;
    if (is_in_use(search->heap, origin.array, &block) && freed == origin.array + block.size)
        return origin.array;
    for (const struct load *load = origin.loads; load < origin.loads + origin.load_count; load++)
        if (is_in_use(search->heap, load->array, &block) &&
            load->slot >= load->array + block.size &&
            heap_block_around(search->heap, load->slot, &beyond) && beyond.state == BLOCK_FREE)
            return load->array;
    return 0;
}

static bool holds_pointer_into(struct process *process, const struct heap_block *holder,
                               const struct heap_block *block)
{
    for (uint64_t at = 0; at < smaller_of(holder->size, WIDEST_OFFSET);
         at += process->dump->word_size)
        if (memory_peek(process, holder->address + at) - block->address < block->size)
            return true;
    return false;
}

/* None of the words points to the freed block, but one does to the block before it, which is given.
 * `freed` is 0 when any block with the same marks will do. */
static uint64_t neighbour_among(const struct freed_search *search, const uint64_t *words,
                                size_t count, uint64_t freed)
{
    struct heap_block block, next;
    for (size_t i = 0; i < count; i++)
        if (freed != 0 && words[i] == freed)
            return 0;
    for (size_t i = 0; i < count; i++)
        if (is_in_use(search->heap, words[i], &block) &&
            (freed == 0 || words[i] + block.size == freed) &&
            marks_led_to_fault(search, words[i] + block.size, &next))
            return holds_pointer_into(search->subject->process, &block, &next) ? 0 : words[i];
    return 0;
}

/* Where only the pointer's value leads to the freed block, the stack keeps addresses that are out
 * of use, so the registers are also asked alone. */
static void provide_neighbour(const struct freed_search *search, uint64_t freed, bool by_origin)
{
    const struct subject *subject = search->subject;
    const uint64_t overreached = subject->fault->has_pointer ? find_overreach(search, freed) : 0;
    uint64_t held[REGISTER_SLOTS], neighbour = overreached;
    size_t count = 0;
    for (int slot = 0; slot < REGISTER_SLOTS; slot++)
        count += registers_get(&subject->fault->frame->registers, slot, &held[count]);
    if (!neighbour && !by_origin)
        neighbour = neighbour_among(search, held, count, freed);
    if (!neighbour && !by_origin)
        neighbour = neighbour_among(search, search->words, search->word_count, freed);
    if (!neighbour)
        return;
    crash_set_number(subject->crash, FACT_FREED_NEIGHBOUR, neighbour);
    crash_set_bool(subject->crash, FACT_FREED_OVERREACHED, overreached);
}

/* A new block keeps the pointers of the last one there, so a field that was never set dangles too.
 */
static bool came_from_heap(const struct freed_search *search, const struct load *first)
{
    return first->slot - search->block.address >= larger_of(search->block.size, WIDEST_OFFSET) &&
           string_equal(memory_region(search->subject->process, first->slot).kind, "heap");
}

void provide_freed_block(const struct subject *subject, struct heap *heap,
                         const struct load_chain *loads)
{
    enum { SMALLEST_LINK = 0x400 }; /* even in a heap at a low address */
    const struct fault *fault = subject->fault;
    struct crash *crash = subject->crash;
    if (!fault->frame || fault->transfer == TRANSFER_RETURN || fault->misaligned ||
        crash->facts[FACT_FREED_MAPPING].state == VALUE_PRESENT)
        return;
    struct freed_search search = {subject, .heap = heap};
    search.word_count = fault_nearby_words(subject, search.words);
    const uint64_t pointer = fault->has_pointer ? fault->pointer : fault->address;
    const bool could_be_mark =
        pointer >= SMALLEST_LINK && !dump_mapping_at(subject->process->dump, pointer);
    const bool by_origin = find_by_origin(&search, loads);
    if (!by_origin && !(could_be_mark && find_by_value(&search, pointer)) &&
        !find_by_target(&search)) {
        /* The key shows it even where nothing says which block the pointer came from. */
        if (could_be_mark && led_to_fault(subject, heap_key(heap))) {
            crash_set_bool(crash, FACT_FREED_STILL, true);
            provide_neighbour(&search, 0, false);
        } else if (could_be_mark && heap_is_link(heap, pointer)) {
            crash_set_text(crash, FACT_FREED_MARK, "the bad pointer");
        }
        return;
    }
    provide_neighbour(&search, search.block.address, by_origin);
    if (by_origin) {
        const struct load *first = &loads->loads[loads->load_count - 1];
        if (first->array && !came_from_heap(&search, first))
            crash_set_bool(crash, FACT_FREED_HELD, true);
    }
    crash_set_number(crash, FACT_FREED_BLOCK, search.block.address);
    crash_set_bool(crash, FACT_FREED_STILL, search.block.state == BLOCK_FREE);
    if (search.block.size)
        crash_set_number(crash, FACT_FREED_SIZE, search.block.usable);
}
