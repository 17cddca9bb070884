/* What kind of memory an address is in. A core labels nothing, so this goes by shape. */
#include "model/signal.h"
#include "process/mapped_modules.h"
#include "process/memory.h"

/* How far above a program the kernel may start its heap, and below a stack an overflow may land. */
#define HEAP_GAP (GIB(1) + MIB(64))
#define OVERFLOW_REACH MIB(1)

struct region_marks {
    bool *is_stack; /* by mapping */
    uint64_t heap_start, heap_end;
};

static bool is_plain_data(const struct mapping *mapping)
{
    return !mapping->path && mapping->permits & PERMIT_WRITE;
}

static bool is_inaccessible(const struct mapping *mapping)
{
    return mapping->permits_known && !mapping->permits;
}

/* gdb marks every mapping that it dumps as readable. */
static bool may_be_guard(const struct dump *dump, const struct mapping *mapping)
{
    return is_inaccessible(mapping) ||
           (!dump->holds.exact_guards && !mapping->path && mapping->permits == PERMIT_READ);
}

static bool follows_guard(const struct dump *dump, const struct mapping *mapping)
{
    return mapping > dump->mappings && may_be_guard(dump, mapping - 1) &&
           mapping[-1].end == mapping->start;
}

/* A stack pointer that has overflowed lies just below its stack. */
static void mark_stack(const struct dump *dump, struct region_marks *marks, uint64_t pointer)
{
    size_t index = dump_mapping_from(dump, pointer);
    if (index < dump->mapping_count && may_be_guard(dump, &dump->mappings[index]))
        index++;
    if (index < dump->mapping_count && is_plain_data(&dump->mappings[index]) &&
        dump->mappings[index].start <= pointer + OVERFLOW_REACH)
        marks->is_stack[index] = true;
}

static void mark_stacks(const struct dump *dump, struct region_marks *marks)
{
    uint64_t pointer = dump->start.main_stack ? dump->start.main_stack : dump->start.path;
    if (pointer)
        mark_stack(dump, marks, pointer);
    for (size_t i = 0; dump->arch && i < dump->thread_count; i++) {
        const struct dump_thread *thread = &dump->threads[i];
        if (registers_get(&thread->registers, dump->arch->sp_register, &pointer))
            mark_stack(dump, marks, pointer);
        /* A thread on a signal stack still has its descriptor at the top of its own. */
        const struct mapping *home = dump_mapping_at(dump, thread->thread_pointer);
        if (home && thread->tid != dump->pid && follows_guard(dump, home))
            mark_stack(dump, marks, thread->thread_pointer);
    }
}

/* The first mapping that may be the brk heap. A program that the kernel loaded among the libraries
 * (a static PIE, or the loader itself) has its heap far below, where programs usually are. */
static size_t heap_candidate(struct process *process, uint64_t *floor)
{
    const struct dump *dump = process->dump;
    const struct module *program = process->executable;
    bool among_libraries = program->bias && dump->start.without_loader && dump->holds.kernel_layout;
    if (among_libraries && dump->mapping_count &&
        dump->mappings[0].end + HEAP_GAP < program->start) {
        *floor = dump->mappings[0].start;
        return 0;
    }
    *floor = page_down(process, program->end + process->dump->page_size - 1);
    return dump_mapping_from(dump, *floor);
}

static void mark_heap(struct process *process, struct region_marks *marks)
{
    const struct dump *dump = process->dump;
    if (!process->executable || !process->executable->end || dump->holds.few_mappings)
        return;
    uint64_t floor = 0;
    size_t index = heap_candidate(process, &floor);
    /* Without the program's headers its extent stops short of its zeroed data. */
    if (!module_layout(process->executable) && index + 1 < dump->mapping_count &&
        dump->mappings[index].start <= floor && dump->mappings[index + 1].start < floor + HEAP_GAP)
        index++;
    if (index >= dump->mapping_count || !is_plain_data(&dump->mappings[index]) ||
        dump->mappings[index].start > floor + HEAP_GAP)
        return;
    const struct mapping *last = &dump->mappings[index];
    const struct mapping *end = dump->mappings + dump->mapping_count;
    while (last + 1 < end && last[1].start == last->end && !last[1].path)
        last++;
    uint64_t on_stack = dump->start.main_stack;
    bool abuts_file = last + 1 < end && last[1].start == last->end;
    uint64_t start = larger_of(dump->mappings[index].start, floor);
    if (abuts_file || (on_stack >= start && on_stack < last->end))
        return;
    marks->heap_start = start;
    marks->heap_end = last->end;
}

static const struct region_marks *marks_of(struct process *process)
{
    if (!process->state->marks) {
        struct region_marks *marks = ARENA_NEW(process->arena, struct region_marks);
        marks->is_stack = ARENA_ARRAY(process->arena, bool, process->dump->mapping_count);
        mark_stacks(process->dump, marks);
        mark_heap(process, marks);
        process->state->marks = marks;
    }
    return process->state->marks;
}

static const char *anonymous_kind(struct process *process, const struct mapping *mapping,
                                  uint64_t address)
{
    const struct region_marks *marks = marks_of(process);
    const struct dump *dump = process->dump;
    size_t index = (size_t)(mapping - dump->mappings);
    bool is_under_stack = index + 1 < dump->mapping_count && marks->is_stack[index + 1] &&
                          follows_guard(dump, mapping + 1);
    if (is_inaccessible(mapping) || is_under_stack)
        return "guard";
    if (address >= marks->heap_start && address < marks->heap_end)
        return "heap";
    if (is_plain_data(mapping) && process->is_heap && process->is_heap(process, mapping, address))
        return "heap";
    return marks->is_stack[index] ? "stack" : "anonymous";
}

static const char *module_kind(const struct module *module, unsigned permits)
{
    if (module->is_vdso)
        return "vdso";
    if (permits & PERMIT_EXECUTE)
        return "code";
    if (permits & PERMIT_WRITE)
        return "data";
    return permits ? "read-only" : "guard";
}

static const char *perms_text(unsigned permits)
{
    static const char *const texts[] = {"---p", "--xp", "-w-p", "-wxp",
                                        "r--p", "r-xp", "rw-p", "rwxp"};
    return texts[permits % COUNT_OF(texts)];
}

/* The loaded segment whose pages hold `address`. Its flags have the values of PERMIT_*. */
static const struct segment *segment_near(struct module *module, uint64_t address)
{
    const struct layout *layout = module ? module_layout(module) : NULL;
    if (!layout)
        return NULL;
    uint64_t own = address - module->bias;
    uint64_t page = page_down(module->process, own);
    const struct segment *segment = layout_load_at(layout, own);
    if (!segment)
        segment = layout_load_at(layout, page);
    return segment ? segment : layout_load_at(layout, page + module->process->dump->page_size - 1);
}

/* A module ends with its last byte, but the rest of that page is mapped with it. */
static struct module *module_near(struct process *process, uint64_t address)
{
    struct module *module = process_binary_at(process, address);
    return module ? module : process_binary_at(process, page_down(process, address));
}

static bool is_surely_unmapped(const struct dump *dump, uint64_t address)
{
    enum { LOWEST_MAPPING = 1 << 15, SEGV_MAPERR_CODE = 1, ADDRESS_BITS = 52 };
    const struct signal_info *signal = &dump->signal;
    return !dump->holds.few_mappings || address < LOWEST_MAPPING ||
           dump_data_address(dump, address) >> ADDRESS_BITS ||
           (signal->number == LINUX_SIGSEGV && signal->has_address &&
            signal->code == SEGV_MAPERR_CODE && (signal->address ^ address) < dump->page_size);
}

enum truth memory_is_code(struct process *process, uint64_t address)
{
    const struct dump *dump = process->dump;
    const struct mapping *mapping = dump_mapping_at(dump, address);
    if (mapping && mapping->permits_known)
        return mapping->permits & PERMIT_EXECUTE ? TRUTH_TRUE : TRUTH_FALSE;
    struct module *module = module_near(process, address);
    const struct segment *segment = segment_near(module, address);
    if (segment)
        return segment->flags & PF_X ? TRUTH_TRUE : TRUTH_FALSE;
    if (mapping || module)
        return module && module_layout(module) ? TRUTH_FALSE : TRUTH_UNKNOWN;
    if (!is_surely_unmapped(dump, address))
        return dump->signal.has_address && dump->signal.number == LINUX_SIGSEGV &&
                       dump->signal.address == address && dump->threads[0].registers.pc == address
                   ? TRUTH_FALSE
                   : TRUTH_UNKNOWN;
    /* Some cores list only what they hold, and so no code at all. */
    bool lists_code =
        dump->holds.all_code || (process->executable && module_layout(process->executable));
    return lists_code || address < process->dump->page_size ? TRUTH_FALSE : TRUTH_UNKNOWN;
}

struct region memory_region(struct process *process, uint64_t address)
{
    const struct dump *dump = process->dump;
    const struct mapping *mapping = dump_mapping_at(dump, address);
    struct module *module = module_near(process, address);
    struct region region = {.mapping = mapping};
    if (mapping) {
        region.start = mapping->start;
        region.end = mapping->end;
    }
    if (mapping && mapping->permits_known) {
        region.perms = perms_text(mapping->permits);
        region.kind = module                          ? module_kind(module, mapping->permits)
                      : mapping_is_anonymous(mapping) ? anonymous_kind(process, mapping, address)
                                                      : "file";
        if (mapping->permits && string_equal(region.kind, "guard"))
            region.perms = NULL;
        return region;
    }
    const struct segment *segment = segment_near(module, address);
    if (segment && (mapping || !dump->holds.file_names)) {
        region.perms = perms_text(segment->flags);
        region.kind = module_kind(module, segment->flags);
        if (!mapping) {
            region.start = module->bias + segment->address;
            region.end = region.start + segment->memory_size;
        }
    } else if (mapping) {
        region.kind = module ? NULL : "file";
    } else if (is_surely_unmapped(dump, address) &&
               (dump->mapping_count || address < process->dump->page_size)) {
        region.kind = "unmapped";
        region.perms = "";
    }
    return region;
}

bool memory_allows(struct process *process, uint64_t address, bool write)
{
    struct region region = memory_region(process, address);
    if (!is_present(region.perms))
        return !string_equal(region.kind, "unmapped");
    return strchr(region.perms, 'w') || (!write && strchr(region.perms, 'r'));
}
