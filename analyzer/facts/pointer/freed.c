/* Finds the freed heap block that a bad pointer was read from. */
#include "facts/pointer/address.h"
#include "process/memory.h"
#include "runtimes/allocator.h"

/* Between a pointer and the fault, where the pointer is not known. */
enum { WIDEST_OFFSET = 256 };

static bool heap_freed_at(struct process *process, uint64_t address, struct heap_block *block)
{
    *block = allocator_of(process)->block_at(process, address);
    return block->state == BLOCK_FREE || block->state == BLOCK_ONCE_FREE;
}

static bool heap_in_use_at(struct process *process, uint64_t address, uint64_t *size)
{
    struct heap_block block = allocator_of(process)->block_at(process, address);
    *size = block.size;
    return block.state == BLOCK_IN_USE;
}

static bool was_read_from_freed(struct process *process, const struct load *load,
                                struct heap_block *block)
{
    uint64_t offset = load->slot - load->object;
    if (heap_freed_at(process, load->object, block) &&
        (block->state == BLOCK_FREE ? block->size == 0 || offset < block->usable : offset == 0))
        return true;
    return allocator_of(process)->freed_around(process, load->slot, block) &&
           load->object >= block->address;
}

/* The instructions before the fault show which object the pointer was a field of, and which that
 * object's own address was a field of, as with a virtual function and its table. */
static bool find_by_origin(const struct subject *subject, struct heap_block *block)
{
    struct load_chain origin = fault_pointer_origin(subject);
    uint64_t field;
    if (origin.load_count == 0 || !memory_word(subject->process, origin.loads[0].slot, &field) ||
        dump_data_address(subject->process->dump, field) != subject->fault->pointer)
        return false;
    for (size_t i = origin.load_count; i > 0; i--)
        if (was_read_from_freed(subject->process, &origin.loads[i - 1], block))
            return true;
    return false;
}

static bool led_to_fault(const struct subject *subject, uint64_t word)
{
    const struct fault *fault = subject->fault;
    word = dump_data_address(subject->process->dump, word);
    /* String functions round a pointer down, and other code adds to it. */
    return word != 0 && fault->address + WIDEST_OFFSET / 4 - word < WIDEST_OFFSET;
}

static bool marks_led_to_fault(const struct subject *subject, uint64_t address,
                               struct heap_block *block)
{
    return heap_freed_at(subject->process, address, block) &&
           (led_to_fault(subject, block->marks[0]) || led_to_fault(subject, block->marks[1]));
}

struct mark_search {
    const struct subject *subject;
    struct heap_block *block;
};

static bool accept_block(void *data, uint64_t address)
{
    const struct mark_search *search = data;
    return marks_led_to_fault(search->subject, address, search->block);
}

static bool find_by_value(const struct subject *subject, uint64_t mark, struct heap_block *block)
{
    uint64_t words[NEARBY_WORDS];
    size_t count = address_nearby_words(subject, words);
    for (size_t i = 0; i < count; i++)
        if (marks_led_to_fault(subject, words[i], block))
            return true;
    struct mark_search search = {subject, block};
    return allocator_of(subject->process)
        ->find_by_mark(subject->process, mark, accept_block, &search);
}

static bool has_links(struct process *process, uint64_t address, struct heap_block *block)
{
    return heap_freed_at(process, address, block) && block->links[0] != 0;
}

/* A free block's links lead to other free memory, which a call takes for a function, or for a
 * table of virtual functions. That shows even where the code before the call cannot be followed. */
static bool find_by_target(const struct subject *subject, struct heap_block *block)
{
    enum { TABLE_SLOTS = 32 };
    struct process *process = subject->process;
    const struct fault *fault = subject->fault;
    uint64_t object, target;
    if (fault->access != ACCESS_EXECUTE || !dump_mapping_at(process->dump, fault->address))
        return false;
    uint64_t words[NEARBY_WORDS];
    size_t count = address_nearby_words(subject, words);
    for (size_t i = 0; i < count; i++)
        if (has_links(process, words[i], block) &&
            (block->links[0] == fault->address || block->links[1] == fault->address))
            return true;

    if (!registers_get(&fault->frame->registers, process->arch->argument_registers[0], &object) ||
        !has_links(process, object, block))
        return false;
    for (size_t i = 0; i < TABLE_SLOTS; i++)
        if (memory_word(process, block->links[0] + i * process->dump->word_size, &target) &&
            target == fault->address)
            return true;
    return false;
}

/* Such a mark shows a use after free even when the pointer has been passed on, and nothing says
 * which block it came from. */
static bool is_common_mark(const struct subject *subject, uint64_t pointer)
{
    struct process *process = subject->process;
    return led_to_fault(
        subject, allocator_of(process)->common_mark(process, subject->stack->thread, pointer));
}

/* The instructions show that the pointer was read from freed memory, at an offset from a block in
 * use that is too large for it. */
static bool find_overreach(const struct subject *subject, uint64_t freed, uint64_t *neighbour)
{
    struct load_chain origin = fault_pointer_origin(subject);
    struct heap_block block;
    uint64_t size;
    *neighbour = origin.array;
    if (heap_in_use_at(subject->process, origin.array, &size) && freed == origin.array + size)
        return true;
    for (size_t i = 0; i < origin.load_count; i++) {
        const struct load *load = &origin.loads[i];
        *neighbour = load->array;
        if (load->slot > load->array && heap_in_use_at(subject->process, load->array, &size) &&
            load->slot - load->array >= size &&
            (heap_freed_at(subject->process, load->array + size, &block) ||
             allocator_of(subject->process)->freed_around(subject->process, load->slot, &block)))
            return true;
    }
    return false;
}

static bool holds_pointer_into(struct process *process, uint64_t address, uint64_t size,
                               const struct heap_block *block)
{
    uint64_t word;
    for (uint64_t at = 0; at < smaller_of(size, WIDEST_OFFSET); at += process->dump->word_size)
        if (memory_word(process, address + at, &word) && word - block->address < block->size)
            return true;
    return false;
}

/* None of the words points to the freed block, but one does to the block before it. `freed` is 0
 * when any block with the same marks will do. */
static bool neighbour_among(const struct subject *subject, const uint64_t *words, size_t count,
                            uint64_t freed, uint64_t *neighbour)
{
    struct heap_block block;
    uint64_t size;
    for (size_t i = 0; i < count; i++)
        if (freed != 0 && words[i] == freed)
            return false;
    for (size_t i = 0; i < count; i++) {
        *neighbour = words[i];
        if (heap_in_use_at(subject->process, words[i], &size) &&
            (freed == 0 || words[i] + size == freed) &&
            marks_led_to_fault(subject, words[i] + size, &block))
            return !holds_pointer_into(subject->process, words[i], size, &block);
    }
    return false;
}

/* Only the pointer's value leads to the freed block. The stack keeps addresses that are out of use,
 * so the registers are also asked alone. */
static bool find_neighbour(const struct subject *subject, uint64_t freed, uint64_t *neighbour)
{
    uint64_t words[NEARBY_WORDS];
    size_t count = 0;
    for (int slot = 0; slot < REGISTER_SLOTS; slot++)
        count += registers_get(&subject->fault->frame->registers, slot, &words[count]);
    return neighbour_among(subject, words, count, freed, neighbour) ||
           neighbour_among(subject, words, address_nearby_words(subject, words), freed, neighbour);
}

static void provide_neighbour(const struct subject *subject, uint64_t freed, bool by_origin)
{
    uint64_t neighbour;
    bool overreached = subject->fault->has_pointer && find_overreach(subject, freed, &neighbour);
    if (!overreached && (by_origin || !find_neighbour(subject, freed, &neighbour)))
        return;
    crash_set_number(subject->crash, FACT_FREED_NEIGHBOUR, neighbour);
    crash_set_bool(subject->crash, FACT_FREED_OVERREACHED, overreached);
}

void provide_foreign_block(const struct subject *subject)
{
    struct process *process = subject->process;
    const struct fault *fault = subject->fault;
    if (!fault->frame || fault->access == ACCESS_WRITE || fault->access == ACCESS_EXECUTE)
        return;
    for (int slot = 0; slot < REGISTER_SLOTS; slot++) {
        uint64_t value;
        if (!registers_get(&fault->frame->registers, slot, &value) ||
            slot == process->arch->sp_register)
            continue;
        uint64_t block = allocator_of(process)->misled_by(process, value, fault->address);
        if (block) {
            crash_set_text(subject->crash, FACT_FREED_FOREIGN, memory_region(process, block).kind);
            return;
        }
    }
}

/* A new block keeps the pointers of the last one there, so a field that was never set dangles too.
 */
static bool came_from_heap(const struct subject *subject, const struct heap_block *block)
{
    struct load_chain origin = fault_pointer_origin(subject);
    const struct load *last = &origin.loads[origin.load_count - 1];
    return last->slot - block->address >= larger_of(block->size, WIDEST_OFFSET) &&
           string_equal(memory_region(subject->process, last->slot).kind, "heap");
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
        pointer >= SMALLEST_LINK && !dump_mapping_at(subject->process->dump, pointer);
    struct heap_block block;
    bool by_origin = fault->has_pointer && find_by_origin(subject, &block);
    if (!by_origin && !(could_be_mark && find_by_value(subject, pointer, &block)) &&
        !find_by_target(subject, &block)) {
        if (is_common_mark(subject, pointer)) {
            crash_set_bool(crash, FACT_FREED_STILL, true);
            provide_neighbour(subject, 0, false);
        }
        return;
    }
    provide_neighbour(subject, block.address, by_origin);
    if (by_origin && !came_from_heap(subject, &block))
        crash_set_bool(crash, FACT_FREED_HELD, true);
    crash_set_number(crash, FACT_FREED_BLOCK, block.address);
    crash_set_bool(crash, FACT_FREED_STILL,
                   block.state == BLOCK_FREE ||
                       allocator_of(subject->process)->is_still_free(subject->process, &block));
    if (block.size)
        crash_set_number(crash, FACT_FREED_SIZE, block.usable);
}
