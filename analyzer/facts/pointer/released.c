/* Facts about what used to be mapped at the fault address: a library, or a large heap block;
 * and about a pointer that was never a block, which misleads free() to an unmapped address. */
#include "base/limits.h"
#include "facts/pointer/address.h"
#include "process/memory.h"
#include "runtimes/allocator.h"
#include "runtimes/loader.h"

struct hole {
    uint64_t start, end;
};

/* The kernel places libraries and other mappings side by side, far from the program and its heap,
 * so what it has taken away leaves a hole just below another mapping. */
static bool find_hole(struct process *process, uint64_t address, struct hole *hole)
{
    const struct dump *dump = process->dump;
    size_t above = dump_mapping_from(dump, address);
    /* qemu places each one above the last, so there the hole may have no upper end. */
    if (!dump->holds.kernel_layout && dump->word_size == 8 && above == dump->mapping_count &&
        above > 0) {
        uint64_t start = dump->mappings[above - 1].end;
        *hole = (struct hole){start, start + GIB(1)};
        return address < hole->end;
    }
    if (address < NULL_PAGES_END || above == dump->mapping_count ||
        dump->mappings[above].start <= address)
        return false;
    *hole = (struct hole){above ? dump->mappings[above - 1].end : 0, dump->mappings[above].start};
    const struct module *module = process_module_at(process, hole->end);
    const struct module *program = process->executable;
    bool is_below_heap = program && hole->start <= program->end + dump->page_size &&
                         string_equal(memory_region(process, hole->end).kind, "heap");
    return hole->end - address < (dump->word_size == 8 ? GIB(4) : MIB(256)) && !is_below_heap &&
           !(module && module->is_executable) && above + 1 < dump->mapping_count;
}

/* A block with a mapping of its own begins just behind the header at that mapping's start. */
static bool could_be_mapped_block(const struct subject *subject, struct hole hole, uint64_t block)
{
    const struct allocator *allocator = allocator_of(subject->process);
    uint64_t start = block - allocator->mapped_header;
    return start % subject->process->dump->page_size == 0 && start >= hole.start &&
           start <= subject->fault->address && hole.end - start >= allocator->smallest_mapped;
}

/* Any other value at hand counts only if free() is known to have unmapped as much. */
static uint64_t block_at_hand(const struct subject *subject, struct hole hole, uint64_t largest)
{
    const struct fault *fault = subject->fault;
    uint64_t pointer = fault->has_pointer ? fault->pointer : fault->address;
    if (could_be_mapped_block(subject, hole, pointer))
        return pointer;
    if (could_be_mapped_block(subject, hole, fault->address))
        return fault->address;
    uint64_t words[NEARBY_WORDS];
    size_t count = fault_nearby_words(subject, words);
    for (size_t i = 0; i < count; i++)
        if (fault->address - words[i] < largest && could_be_mapped_block(subject, hole, words[i]))
            return words[i];
    return 0;
}

/* A result of mmap() inside the block shows that its place had been used again. */
static bool has_page_at_hand(const struct subject *subject, uint64_t block)
{
    uint64_t words[NEARBY_WORDS];
    size_t count = fault_nearby_words(subject, words);
    for (size_t i = 0; i < count; i++)
        if (words[i] > block && words[i] <= subject->fault->address &&
            words[i] % subject->process->dump->page_size == 0)
            return true;
    return false;
}

static void provide_mapped_block(const struct subject *subject, struct hole hole)
{
    uint64_t address = subject->fault->address;
    const struct allocator *allocator = allocator_of(subject->process);
    uint64_t largest = allocator->largest_unmapped(subject->process);
    uint64_t block = block_at_hand(subject, hole, largest);
    bool is_sure = block != 0 && largest != 0 && address < block + largest &&
                   !has_page_at_hand(subject, block);
    bool fills_hole = largest != 0 && hole.end - hole.start - largest <= allocator->mapped_header;
    if (block == 0 && !fills_hole)
        return;
    crash_set_number(subject->crash, FACT_FREED_MAPPING,
                     block ? block : hole.start + allocator->mapped_header);
    crash_set_bool(subject->crash, FACT_FREED_STILL, is_sure);
}

/* Other mappings soon fill the place of an unloaded library. */
static bool was_called_in_data(const struct subject *subject)
{
    return subject->fault->access == ACCESS_EXECUTE &&
           (crash_text_is(subject->crash, FACT_FAULT_MAPPING_KIND, "anonymous") ||
            crash_text_is(subject->crash, FACT_FAULT_MAPPING_KIND, "file"));
}

void provide_released(const struct subject *subject)
{
    struct crash *crash = subject->crash;
    struct process *process = subject->process;
    const struct fault *fault = subject->fault;
    struct hole hole = {0};
    bool in_hole = find_hole(process, fault->address, &hole);
    crash_set_bool(crash, FACT_FAULT_AMONG_LIBRARIES, in_hole);
    /* A pointer that is good, with an index that is not, can land in any hole. */
    bool began_here = in_hole && !crash_text_is(crash, FACT_EDGE_CROSSED, "pointer") &&
                      (!fault->has_pointer || fault->pointer - hole.start < hole.end - hole.start);
    if (!began_here && !was_called_in_data(subject))
        return;
    const char *library = loader_unloaded_library(process, fault->address);
    crash_set_text(crash, FACT_FAULT_UNLOADED, library);
    /* An overrun stops at the start of a page, and so does a pointer from mmap(). */
    if (!library && fault->access != ACCESS_EXECUTE &&
        fault->address % process->dump->page_size != 0)
        provide_mapped_block(subject, hole);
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
