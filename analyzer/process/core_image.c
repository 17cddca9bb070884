#include "process/core_image.h"

#include <inttypes.h>

#include "base/heap.h"
#include "locate/image_cache.h"
#include "process/module_state.h"

struct draft {
    const struct module *module;
    const struct dump *dump;
    struct segment *segments; /* as they will be written */
    size_t count;
    uint8_t *data;
    size_t size;
    bool is_too_large; /* a segment is left out */
};

static void put(struct draft *draft, uint64_t offset, size_t width, uint64_t value)
{
    if (offset <= draft->size && width <= draft->size - offset)
        store_uint(draft->data + offset, width, value, draft->dump->big_endian);
}

/* How much of a range the core was meant to hold, from its start. */
static uint64_t dumped_size(const struct dump *dump, uint64_t address, uint64_t size)
{
    uint64_t done = 0;
    while (done < size) {
        const struct mapping *mapping = dump_mapping_at(dump, address + done);
        uint64_t offset = mapping ? address + done - mapping->start : 0;
        if (!mapping || offset >= mapping->dumped)
            break;
        done += smaller_of(mapping->dumped - offset, size - done);
    }
    return done;
}

/* Of writable data, which is no longer the file's, only the dynamic section is kept. */
static void cut_load(struct draft *draft, struct segment *load, const struct segment *dynamic)
{
    if (load->flags & PF_W && !(load->flags & PF_X)) {
        bool holds_dynamic = dynamic && dynamic->address - load->address < load->file_size;
        uint64_t skipped = holds_dynamic ? dynamic->address - load->address : 0;
        load->address += skipped;
        load->offset += skipped;
        load->memory_size -= smaller_of(skipped, load->memory_size);
        load->file_size = holds_dynamic ? smaller_of(dynamic->file_size, LIMIT_DYNAMIC_SIZE) : 0;
    }
    load->file_size =
        dumped_size(draft->dump, draft->module->bias + load->address, load->file_size);
    if (load->offset > LIMIT_REBUILT_SIZE || load->file_size > LIMIT_REBUILT_SIZE - load->offset) {
        draft->is_too_large |= load->file_size > 0;
        load->file_size = 0;
    }
    if (load->file_size)
        draft->size = (size_t)larger_of(draft->size, load->offset + load->file_size);
}

/* Returns the number of bytes to be copied. */
static uint64_t plan(struct draft *draft)
{
    const struct layout *layout = &draft->module->state->layout;
    draft->count = layout->count;
    draft->segments = arena_copy(draft->module->process->arena, layout->segments,
                                 layout->count * sizeof *layout->segments);
    uint64_t total = 0;
    for (size_t i = 0; i < draft->count; i++) {
        if (draft->segments[i].type != PT_LOAD)
            continue;
        cut_load(draft, &draft->segments[i], layout_find(layout, PT_DYNAMIC));
        total += draft->segments[i].file_size;
    }
    return total;
}

static void write_segment(struct draft *draft, uint64_t at, const struct segment *segment)
{
    size_t word = draft->dump->word_size;
    put(draft, at, 4, segment->type);
    put(draft, at + word, word, segment->offset);
    put(draft, at + 2 * word, word, segment->address);
    put(draft, at + 4 * word, word, segment->file_size);
    put(draft, at + 5 * word, word, segment->memory_size);
}

static void write_headers(struct draft *draft)
{
    const struct elf_header *header = &draft->module->state->layout.header;
    size_t word = header->word_size;
    struct layout loads = {*header, draft->segments, draft->count};
    for (size_t i = 0; i < draft->count; i++) {
        struct segment segment = draft->segments[i];
        const struct segment *load = layout_load_at(&loads, segment.address);
        bool whole = load && segment.address - load->address + segment.file_size <= load->file_size;
        if (segment.type != PT_LOAD && segment.file_size && !whole)
            segment.type = PT_NULL;
        write_segment(draft, header->segments_at + i * elf_segment_size(word), &segment);
    }
    /* Section headers are never loaded. e_shnum and e_shstrndx end the header. */
    put(draft, word == 8 ? offsetof(Elf64_Ehdr, e_shoff) : offsetof(Elf32_Ehdr, e_shoff), word, 0);
    put(draft, elf_header_size(word) - 4, 4, 0);
}

/* glibc adds the bias to the dynamic section's addresses; the file had them without. */
static void restore_dynamic(struct draft *draft)
{
    const struct module *module = draft->module;
    const struct segment *dynamic = layout_find(&module->state->layout, PT_DYNAMIC);
    if (!dynamic)
        return;
    size_t word = draft->dump->word_size;
    struct bytes all = {draft->data, draft->size};
    struct cursor cursor =
        cursor_over(bytes_slice(all, dynamic->offset, dynamic->file_size), draft->dump->big_endian);
    while (cursor_left(&cursor)) {
        uint64_t tag = cursor_uint(&cursor, word);
        uint64_t at = dynamic->offset + cursor.offset;
        uint64_t value = cursor_uint(&cursor, word);
        if (tag == DT_DEBUG)
            put(draft, at, word, 0);
        else if (value >= module->start && value < module->end)
            put(draft, at, word, value - module->bias);
    }
}

static struct image *rebuild(struct draft *draft)
{
    draft->data = heap_zeroed(draft->size, 1);
    for (size_t i = 0; i < draft->count; i++) {
        struct segment *load = &draft->segments[i];
        if (load->type == PT_LOAD && load->file_size)
            load->file_size = dump_read(draft->dump, draft->module->bias + load->address,
                                        draft->data + load->offset, (size_t)load->file_size);
    }
    write_headers(draft);
    restore_dynamic(draft);
    return image_from_memory(draft->data, draft->size, draft->module->name);
}

static struct image *copy_vdso(const struct module *module)
{
    size_t size = (size_t)smaller_of(module->end - module->start, MIB(1));
    uint8_t *data = heap_zeroed(size, 1);
    return image_from_memory(data, dump_read(module->process->dump, module->start, data, size),
                             module->name);
}

/* Debug files that are found beside a core are kept on the image, so its folder counts too. */
static const char *cache_key(const struct module *module, uint64_t size)
{
    const struct process *process = module->process;
    const char *folder = module->is_vdso ? NULL : process->finder->core_folder;
    if (!module->build_id.size || process->dump->truncated)
        return NULL;
    return arena_format(process->arena, "core %s %" PRIu64 " %s",
                        arena_hex(process->arena, module->build_id), size, folder ? folder : "");
}

struct image *core_image(struct module *module)
{
    struct process *process = module->process;
    if (!module->state->layout.count)
        return NULL;
    struct draft draft = {.module = module, .dump = process->dump};
    uint64_t size = plan(&draft);
    if (draft.is_too_large || size > LIMIT_REBUILT_SIZE)
        crash_warn(process->crash, "limit",
                   "%s is too large to be read whole from the core (LIMIT_REBUILT_SIZE)",
                   module->name);
    if (!size || size > LIMIT_REBUILT_SIZE)
        return NULL;
    struct image_cache *cache = process->finder->cache;
    const char *key = cache_key(module, size);
    struct image *image = key ? image_cache_get(cache, key) : NULL;
    if (image)
        return image;
    image = module->is_vdso ? copy_vdso(module) : rebuild(&draft);
    if (image && key)
        image_cache_put(cache, key, image);
    else if (image)
        process_own_image(process, image);
    return image;
}
