/* Facts about what used to be mapped at the fault address: a library, or a large heap block. */
#include "base/limits.h"
#include "facts/pointer/address.h"
#include "process/memory.h"
#include "runtimes/libc/glibc_heap.h"

enum {
    HEAP_SEARCHED = 4 * 1024 * 1024, /* of all heaps together */
    PIECE_SIZE = 64 * 1024,
    LOADER_RECORD_SIZE = 1024, /* from a library's extent to its name */
    LONGEST_NAME = 256,
};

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
    if (dump->writer == WRITER_QEMU && dump->word_size == 8 && above == dump->mapping_count &&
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

/* free() may have put the block's size over the name's last bytes. */
static const char *name_at(struct process *process, uint64_t address)
{
    const char *name = memory_string(process, address, LONGEST_NAME, process->arena);
    size_t length = 0;
    while (name && name[length] >= ' ' && name[length] <= '~')
        length++;
    if (!name || (name[length] == '\0' && strstr(name, ".so")))
        return name;
    if (!memchr(name, '/', length) && !string_starts_with(name, "lib"))
        return NULL;
    length -= length % process->dump->word_size;
    return arena_format(process->arena, "%.*s...", (int)length, name);
}

/* The record ends with a list of names, whose first node has its text right behind it, and is
 * flagged as not to be freed. */
static const char *name_after(struct process *process, uint64_t extent_at)
{
    size_t word = process->dump->word_size;
    uint64_t text, is_kept;
    for (uint64_t at = extent_at; at - extent_at < LOADER_RECORD_SIZE; at += word)
        if (memory_word(process, at, &text) && text == at + 3 * word &&
            memory_uint(process, at + 2 * word, sizeof(uint32_t), &is_kept) && is_kept == 1)
            return name_at(process, text);
    return NULL;
}

static const char *library_in_piece(struct process *process, uint64_t piece_at, struct bytes piece,
                                    uint64_t address)
{
    const struct dump *dump = process->dump;
    struct cursor cursor = cursor_over(piece, dump->big_endian);
    uint64_t start = 0;
    while (cursor_left(&cursor) >= dump->word_size) {
        uint64_t end = cursor_uint(&cursor, dump->word_size);
        if (start != 0 && start <= address && address < end && end - start < GIB(2) &&
            start % KIB(4) == 0) {
            const char *name = name_after(process, piece_at + cursor.offset);
            if (is_present(name))
                return name;
        }
        start = end;
    }
    return NULL;
}

/* dlclose() frees glibc's record of a library, which keeps its extent and its name until the
 * memory is used again. */
static const char *unloaded_library(struct process *process, uint64_t address)
{
    const struct dump *dump = process->dump;
    uint8_t *bytes = ARENA_ARRAY(process->arena, uint8_t, PIECE_SIZE);
    uint64_t budget = HEAP_SEARCHED;
    for (size_t i = 0; i < dump->mapping_count && budget > 0; i++) {
        const struct mapping *heap = &dump->mappings[i];
        if (heap->path || !(heap->permits & PERMIT_WRITE) ||
            !string_equal(memory_region(process, heap->end - 1).kind, "heap"))
            continue;
        for (uint64_t at = heap->start; at < heap->end && budget > 0; at += PIECE_SIZE) {
            size_t size = dump_read(dump, at, bytes, smaller_of(heap->end - at, PIECE_SIZE));
            const char *name = library_in_piece(process, at, (struct bytes){bytes, size}, address);
            if (name)
                return name;
            budget -= PIECE_SIZE;
        }
    }
    return NULL;
}

/* A block with a mapping of its own begins just behind the header at that mapping's start. */
static bool could_be_mapped_block(const struct subject *subject, struct hole hole, uint64_t block)
{
    uint64_t start = block - HEAP_ALIGNMENT;
    return start % subject->process->dump->page_size == 0 && start >= hole.start &&
           start <= subject->fault->address && hole.end - start >= HEAP_SMALLEST_MAPPED;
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
    size_t count = address_nearby_words(subject, words);
    for (size_t i = 0; i < count; i++)
        if (fault->address - words[i] < largest && could_be_mapped_block(subject, hole, words[i]))
            return words[i];
    return 0;
}

/* A result of mmap() inside the block shows that its place had been used again. */
static bool has_page_at_hand(const struct subject *subject, uint64_t block)
{
    uint64_t words[NEARBY_WORDS];
    size_t count = address_nearby_words(subject, words);
    for (size_t i = 0; i < count; i++)
        if (words[i] > block && words[i] <= subject->fault->address &&
            words[i] % subject->process->dump->page_size == 0)
            return true;
    return false;
}

static void provide_mapped_block(const struct subject *subject, struct hole hole)
{
    uint64_t address = subject->fault->address;
    uint64_t largest = heap_largest_unmapped(subject->process);
    uint64_t block = block_at_hand(subject, hole, largest);
    bool is_sure = block != 0 && largest != 0 && address < block + largest &&
                   !has_page_at_hand(subject, block);
    bool fills_hole = largest != 0 && hole.end - hole.start - largest <= HEAP_ALIGNMENT;
    if (block == 0 && !fills_hole)
        return;
    crash_set_number(subject->crash, FACT_FREED_MAPPING,
                     block ? block : hole.start + HEAP_ALIGNMENT);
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
    const char *library = unloaded_library(process, fault->address);
    crash_set_text(crash, FACT_FAULT_UNLOADED, library);
    /* An overrun stops at the start of a page, and so does a pointer from mmap(). */
    if (!library && fault->access != ACCESS_EXECUTE &&
        fault->address % process->dump->page_size != 0)
        provide_mapped_block(subject, hole);
}
