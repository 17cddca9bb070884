#include "process/verify.h"

#include "base/cursor.h"
#include "process/listed_modules.h"
#include "process/loaded_header.h"
#include "process/module_state.h"

/* Code in memory may differ from its file by a debugger's breakpoints. */
enum { BREAKPOINT_BYTES = 32 };
/* Of the pointers in read-only tables, one in this many may have been redirected. */
enum { POINTERS_TO_ONE_REDIRECTED = 16 };

static bool is_cut_short(const struct image *image)
{
    const struct layout *layout = &image->layout;
    for (size_t i = 0; i < layout->count; i++) {
        const struct segment *segment = &layout->segments[i];
        if (segment->type == PT_LOAD && segment->file_size &&
            segment->offset + segment->file_size > image->bytes.size)
            return true;
    }
    return false;
}

/* A debugger's core does not say which mapping is the code, so there the run's start decides. */
static bool bias_from_mapping(const struct module *module, const struct layout *layout,
                              uint64_t *bias)
{
    const struct mapping *code = module->state->code;
    for (size_t i = 0; i < layout->count; i++) {
        const struct segment *segment = &layout->segments[i];
        if (segment->type != PT_LOAD || (code->permits_known && !(segment->flags & PF_X)))
            continue;
        if (code->file_offset >= page_down(module->process, segment->offset) &&
            code->file_offset < segment->offset + segment->file_size) {
            *bias = code->start - code->file_offset - (segment->address - segment->offset);
            return true;
        }
    }
    return false;
}

static bool find_bias(const struct module *module, const struct layout *layout, uint64_t *bias)
{
    const struct dump *dump = module->process->dump;
    *bias = module->bias;
    if (module->state->anchor == ANCHOR_MAPPING && !bias_from_mapping(module, layout, bias))
        return false;
    uint64_t first = 0, end = 0;
    if (module->state->anchor == ANCHOR_START &&
        layout_extent(layout, dump->page_size, &first, &end))
        *bias = module->start - first;
    if (module->state->anchor == ANCHOR_ENTRY) {
        if (dump->start.entry)
            *bias = dump->start.entry - layout->header.entry;
        else if (layout->header.type == ET_EXEC)
            *bias = 0;
        else if (dump->mapping_count) /* A program lies below its libraries and its stack. */
            *bias = dump->mappings[0].start;
    }
    return page_down(module->process, *bias) == *bias &&
           (layout->header.type == ET_DYN || *bias == 0);
}

static bool agrees_with_auxv(const struct module *module, const struct layout *layout,
                             uint64_t bias)
{
    const struct process *process = module->process;
    const struct dump_start *start = &process->dump->start;
    bool started = module->state->anchor == ANCHOR_ENTRY;
    if (start->entry && start->entry >= module->start && start->entry < module->end) {
        started = true;
        if (start->entry != live_address(process, bias, layout->header.entry))
            return false;
    }
    return !started || !start->header_count || start->header_count == layout->count;
}

/* Only what the core states can contradict: some leave out whole mappings. */
static bool segment_fits(const struct module *module, const struct segment *segment, uint64_t bias)
{
    const struct dump *dump = module->process->dump;
    uint64_t first = live_address(module->process, bias, segment->address);
    uint64_t ends[] = {first, first + segment->file_size - 1};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        const struct mapping *mapping = dump_mapping_at(dump, ends[i]);
        if (!mapping) {
            bool is_needed = !module->state->given || segment->flags & PF_X;
            if (is_needed && dump->holds.all_code)
                return false;
            continue;
        }
        if (mapping->path && mapping->start - mapping->file_offset != first - segment->offset)
            return false;
        if (mapping->permits_known && segment->flags & PF_X && dump->holds.execute_permits &&
            !(mapping->permits & (PERMIT_EXECUTE | PERMIT_WRITE)))
            return false;
    }
    return true;
}

/* Whether the file mapping that holds a segment's last byte ends with that page. */
static bool mapping_ends_with(const struct module *module, const struct segment *segment,
                              uint64_t bias)
{
    const struct process *process = module->process;
    uint64_t last = live_address(process, bias, segment->address + segment->file_size - 1);
    const struct mapping *mapping = dump_mapping_at(process->dump, last);
    return !segment->file_size || !mapping || !mapping->path ||
           mapping->end - process->dump->page_size <= last;
}

/* A truncated core may hold no byte of a library, but it lists how long its code and data are. */
static bool sizes_fit(const struct module *module, const struct layout *layout, uint64_t bias)
{
    const struct segment *code = NULL;
    const struct segment *last = NULL;
    for (size_t i = 0; i < layout->count; i++) {
        const struct segment *segment = &layout->segments[i];
        last = segment->type == PT_LOAD ? segment : last;
        code = segment->type == PT_LOAD && segment->flags & PF_X ? segment : code;
    }
    if (!code || module->state->layout.count || !module->process->dump->holds.exact_mappings)
        return true;
    uint64_t end = live_address(module->process, bias, last->address + last->memory_size);
    if (module->state->code && page_down(module->process, module->end - 1) >= end)
        return false;
    /* Where all that can be read can be run, code and constants merge into one mapping. */
    const struct mapping *data =
        dump_mapping_at(module->process->dump, live_address(module->process, bias, last->address));
    return (!data || data->permits & PERMIT_EXECUTE || mapping_ends_with(module, code, bias)) &&
           mapping_ends_with(module, last, bias);
}

/* Stripping may change a segment's size in the file, but not where it ends in memory. */
static bool agrees_with_header(const struct layout *dumped, const struct layout *layout)
{
    for (size_t i = 0; i < dumped->count; i++) {
        const struct segment *load = &dumped->segments[i];
        if (load->type != PT_LOAD || !load->memory_size)
            continue;
        uint64_t end = load->address + load->memory_size;
        const struct segment *same = layout_load_at(layout, end - 1);
        if (!same || same->address + same->memory_size != end)
            return false;
    }
    return !dumped->count || dumped->header.entry == layout->header.entry;
}

static bool layout_fits(const struct module *module, const struct layout *layout, uint64_t bias)
{
    const struct segment *dynamic = layout_find(layout, PT_DYNAMIC);
    uint64_t listed = module->state->dynamic;
    if (listed && (!dynamic || live_address(module->process, bias, dynamic->address) != listed))
        return false;
    for (size_t i = 0; i < layout->count; i++) {
        const struct segment *segment = &layout->segments[i];
        if (segment->type == PT_LOAD && segment->file_size && !segment_fits(module, segment, bias))
            return false;
    }
    return sizes_fit(module, layout, bias) && agrees_with_header(&module->state->layout, layout) &&
           agrees_with_auxv(module, layout, bias);
}

/* The dynamic section is nearly always dumped, and holds the size or place of every table and the
 * ends of the code. The loader adds the bias to some entries and fills in empty ones. */
static bool dynamic_agrees(const struct module *module, const struct image *image, uint64_t bias)
{
    struct process *process = module->process;
    size_t word = image->word_size;
    struct cursor file = cursor_over(image_dynamic(image), image->big_endian);
    struct cursor live =
        cursor_over(loaded_dynamic(process, &image->layout, bias), image->big_endian);
    while (cursor_left(&live) >= 2 * word) {
        uint64_t tag = cursor_uint(&file, word);
        uint64_t value = cursor_uint(&file, word);
        uint64_t live_tag = cursor_uint(&live, word);
        if (live_tag != tag)
            return live_tag == DT_NULL && live.offset == word; /* It was never loaded. */
        if (tag == DT_NULL)
            break;
        uint64_t found = cursor_uint(&live, word);
        /* The loader may also rewrite entries that are special to a CPU, as on ppc64. */
        bool is_fixed = value && (tag < DT_LOPROC || tag > DT_HIPROC);
        if (is_fixed && found != value && found != live_address(process, bias, value))
            return false;
    }
    return true;
}

static bool holds(const struct section *section, uint64_t address)
{
    return section && address - section->address < section->size;
}

/* Tables of functions that became read-only after loading are dumped too, and are all that shows
 * where the code of a static program lies. */
static bool function_tables_agree(const struct module *module, struct image *image, uint64_t bias)
{
    struct process *process = module->process;
    const struct segment *fixed = layout_find(&image->layout, PT_GNU_RELRO);
    if (!fixed)
        return true;
    size_t word = image->word_size;
    uint64_t size = smaller_of(fixed->file_size, LIMIT_COMPARED_SIZE);
    struct cursor file = cursor_over(image_bytes_at(image, fixed->address), image->big_endian);
    struct cursor live = cursor_over(
        loaded_bytes(process, live_address(process, bias, fixed->address), size), file.big_endian);
    const struct section *code = image_section(image, ".text");
    const struct section *slots = image_section(image, ".got");
    const struct section *lazy_slots = image_section(image, ".got.plt");
    size_t agreeing = 0;
    size_t differing = 0;
    while (cursor_left(&live) >= word) {
        uint64_t at = fixed->address + live.offset;
        uint64_t value = cursor_uint(&file, word);
        uint64_t found = cursor_uint(&live, word);
        if (holds(slots, at) || holds(lazy_slots, at) || !holds(code, value) || !found)
            continue;
        if (found == live_address(process, bias, value) || found == value)
            agreeing++;
        else
            differing++;
    }
    return differing * POINTERS_TO_ONE_REDIRECTED <= agreeing;
}

/* Compares as much of `file` as the core has at `address`, and `*allowance` still permits. */
static bool range_agrees(const struct dump *dump, uint64_t address, struct bytes file, bool is_code,
                         uint64_t *allowance)
{
    const struct mapping *mapping = dump_mapping_at(dump, address);
    /* The kernel dumps the whole of a mapping that was ever written to. */
    bool may_be_patched = is_code && mapping && mapping->dumped == mapping->end - mapping->start;
    /* A private loader that copies a file may leave parts out, or wipe them. */
    bool may_be_blank = mapping && !mapping->path;
    size_t tolerance = may_be_patched ? BREAKPOINT_BYTES : 0;
    for (size_t done = 0, got = 1; got; done += got) {
        uint8_t live[4096];
        uint64_t wanted = smaller_of(smaller_of(sizeof live, file.size - done), *allowance);
        got = dump_read(dump, address + done, live, (size_t)wanted);
        *allowance -= got;
        for (size_t i = 0; i < got; i++)
            if (live[i] != file.data[done + i] && (live[i] || !may_be_blank) && tolerance-- == 0)
                return false;
    }
    return true;
}

/* By sections where there are any, since stripping rewrites the headers that lie between them. */
static bool constants_agree(const struct module *module, struct image *image, uint64_t bias)
{
    const struct process *process = module->process;
    uint64_t allowance = LIMIT_COMPARED_SIZE;
    size_t count = 0;
    const struct section *sections = image_sections(image, &count);
    for (size_t i = 0; i < count; i++) {
        const struct section *section = &sections[i];
        if ((section->flags & (SHF_ALLOC | SHF_WRITE)) == SHF_ALLOC &&
            !range_agrees(process->dump, live_address(process, bias, section->address),
                          section->bytes, section->flags & SHF_EXECINSTR, &allowance))
            return false;
    }
    const struct layout *layout = &image->layout;
    for (size_t i = 0; !count && i < layout->count; i++) {
        const struct segment *segment = &layout->segments[i];
        uint64_t start = segment->address;
        start += segment->offset == 0 ? elf_header_size(layout->header.word_size) : 0;
        if (segment->type == PT_LOAD && !(segment->flags & PF_W) &&
            !range_agrees(process->dump, live_address(process, bias, start),
                          image_bytes_at(image, start), segment->flags & PF_X, &allowance))
            return false;
    }
    if (allowance == 0)
        crash_warn(process->crash, "limit",
                   "%s was compared with the core only in part, for want of a build ID "
                   "(LIMIT_COMPARED_SIZE)",
                   module->name);
    return true;
}

static bool bytes_agree(const struct module *module, struct image *image, uint64_t bias)
{
    bool has_relocated_code =
        elf_dynamic_value(&image->layout.header, image_dynamic(image), DT_FLAGS) & DF_TEXTREL;
    return (has_relocated_code || constants_agree(module, image, bias)) &&
           dynamic_agrees(module, image, bias) && function_tables_agree(module, image, bias);
}

static struct verification rejected(enum module_status status, const char *reason)
{
    return (struct verification){.status = status, .reason = reason};
}

static struct verification another_build(const struct module *module, const struct image *image)
{
    struct arena *arena = module->process->arena;
    const char *found = arena_hex(arena, image->notes.build_id);
    return rejected(MODULE_MISMATCH,
                    found ? arena_format(arena, "has build ID %s", found) : "has no build ID");
}

struct verification verify_binary(struct module *module, struct image *image)
{
    struct process *process = module->process;
    const struct layout *layout = &image->layout;
    if (!loaded_header_suits(process->dump, &layout->header))
        return rejected(MODULE_MISMATCH, "is for another CPU");
    const bool is_listed = module->state->anchor == ANCHOR_START && module->build_id.size;
    if (is_listed ? !listed_modules_identify(module, image)
                  : module->build_id.size && !bytes_equal(module->build_id, image->notes.build_id))
        return another_build(module, image);
    if (image_is_debug_only(image))
        return rejected(MODULE_MISSING, "holds only debug information");
    if (!layout_find(layout, PT_LOAD))
        return rejected(MODULE_MISMATCH, "is not a program or a shared library");
    if (is_cut_short(image))
        return rejected(MODULE_MISMATCH, "is cut short");
    if (module->build_id.size && module->state->layout.count)
        return (struct verification){.status = MODULE_VERIFIED, .bias = module->bias};

    uint64_t bias = 0;
    if (is_listed && find_bias(module, layout, &bias))
        return (struct verification){.status = MODULE_VERIFIED, .bias = bias};
    if (!find_bias(module, layout, &bias) || !layout_fits(module, layout, bias))
        return rejected(MODULE_MISMATCH, "does not fit the core's mappings");
    /* The file says where its build ID would be, which may be in the core after all. */
    struct bytes dumped_id = loaded_notes(process, layout, bias).build_id;
    if (dumped_id.size && bytes_equal(dumped_id, image->notes.build_id))
        return (struct verification){.status = MODULE_VERIFIED, .bias = bias};
    if (!bytes_agree(module, image, bias))
        return rejected(MODULE_MISMATCH, "differs from the bytes in the core");
    return (struct verification){.status = MODULE_UNVERIFIED, .bias = bias};
}
