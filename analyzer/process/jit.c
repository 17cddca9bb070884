#include "process/jit.h"

#include "base/heap.h"
#include "base/map.h"
#include "binary/range_index.h"
#include "process/loaded_header.h"
#include "process/module_list.h"
#include "process/symtab.h"

struct jit_list {
    struct module **objects; /* newest first, so that it wins over a stale one in its place */
    size_t count;
    struct range_index code; /* of each section, to its object's index */
    struct map seen;         /* entries, by address */
    uint64_t allowance;      /* bytes of section headers still to be read */
};

static void add_range(struct jit_list *list, struct module *module, uint64_t start, uint64_t size)
{
    uint64_t end = 0;
    if (!start || !size || !checked_add(start, size, &end))
        return;
    range_index_add(&list->code, start, end, list->count - 1, module->process->arena);
    module->start = module->end ? smaller_of(module->start, start) : start;
    module->end = larger_of(module->end, end);
}

/* Reads only its section headers: of thousands of objects, a stack runs through a few. */
static void add_object(struct process *process, struct jit_list *list, uint64_t address,
                       uint64_t size)
{
    uint8_t raw[sizeof(Elf64_Ehdr)];
    struct bytes head = {raw, dump_read(process->dump, address, raw, sizeof raw)};
    struct elf_header header;
    if (!elf_read_header(head, &header) || !loaded_header_suits(process->dump, &header))
        return;
    size_t table_size = header.section_count * elf_section_size(header.word_size);
    if (size > LIMIT_JIT_OBJECT_SIZE || table_size > list->allowance) {
        crash_warn(process->crash, "limit", "a JIT object is left out (LIMIT_JIT_OBJECT_SIZE)");
        return;
    }
    if (!header.sections_at || header.sections_at > size || table_size > size - header.sections_at)
        return;
    list->allowance -= table_size;
    SCOPED(free) uint8_t *data = heap_zeroed(table_size, 1);
    struct bytes table = {data,
                          dump_read(process->dump, address + header.sections_at, data, table_size)};
    struct module *module = ARENA_NEW(process->arena, struct module);
    *module = module_new(process, "[jit]");
    module->is_jit = true;
    module->state->object = address;
    module->state->object_size = size;
    *ARENA_PUSH(process->arena, list->objects, list->count) = module;
    for (size_t i = 0; i < header.section_count; i++) {
        struct section_header section = elf_read_section(&header, table, i);
        if (section.flags & SHF_ALLOC && section.flags & SHF_EXECINSTR)
            add_range(list, module, section.address, section.size);
    }
}

/* An entry is {next, previous, object} and a 64-bit size, which on some 32-bit CPUs is aligned
 * and on others is not. */
static bool read_entry(struct process *process, uint64_t address, uint64_t *next, uint64_t *object,
                       uint64_t *size)
{
    const struct dump *dump = process->dump;
    size_t word = dump->word_size;
    if (!dump_uint(dump, address, word, next) ||
        !dump_uint(dump, address + 2 * word, word, object) ||
        !dump_uint(dump, address + 3 * word, sizeof *size, size))
        return false;
    if (word == 4 && (!*size || *size > UINT32_MAX))
        dump_uint(dump, address + 4 * word, sizeof *size, size);
    return true;
}

/* The descriptor is {32-bit version, 32-bit action, relevant entry, first entry}. */
static void read_descriptor(struct process *process, struct jit_list *list, uint64_t descriptor)
{
    size_t word = process->dump->word_size;
    uint64_t entry;
    if (!dump_uint(process->dump, descriptor + 8 + word, word, &entry))
        return;
    while (entry && !map_get(&list->seen, entry)) {
        if (list->seen.count >= LIMIT_JIT_OBJECTS) {
            crash_warn(process->crash, "limit",
                       "the list of JIT objects is read only in part (LIMIT_JIT_OBJECTS)");
            return;
        }
        map_put(&list->seen, entry, list, process->arena);
        uint64_t object = 0;
        uint64_t size = 0;
        if (!read_entry(process, entry, &entry, &object, &size))
            return;
        add_object(process, list, object, size);
    }
}

/* Each library with a JIT compiler in it may have a descriptor of its own. */
static void read_list(struct process *process, struct jit_list *list)
{
    list->allowance = LIMIT_JIT_OBJECT_SIZE;
    for (size_t i = 0; i < process->module_count; i++) {
        struct symbol symbol;
        if (symtab_named(&process->modules[i], "__jit_debug_descriptor", &symbol))
            read_descriptor(process, list, symbol.address);
    }
}

struct module *jit_module_at(struct process *process, uint64_t address)
{
    const struct mapping *mapping = dump_mapping_at(process->dump, address);
    if (!mapping || !(mapping->permits & PERMIT_EXECUTE))
        return NULL;
    if (!process->state->jit) {
        process->state->jit = ARENA_NEW(process->arena, struct jit_list);
        read_list(process, process->state->jit);
    }
    struct jit_list *list = process->state->jit;
    uint64_t index = 0;
    return range_index_find(&list->code, address, &index) ? list->objects[index] : NULL;
}

/* The object's own .eh_frame is as the compiler left it; only the loaded copy is relocated. */
static void take_live_cfi(const struct dump *dump, struct image *image)
{
    const struct section *section = image_section(image, ".eh_frame");
    if (section && section->address && section->bytes.size)
        dump_read(dump, section->address, (uint8_t *)section->bytes.data, section->bytes.size);
}

struct image *jit_image(struct module *module)
{
    struct process *process = module->process;
    size_t size = (size_t)module->state->object_size;
    uint8_t *data = heap_zeroed(size, 1);
    size = dump_read(process->dump, module->state->object, data, size);
    struct image *image = image_from_memory(data, size, module->name);
    if (!image)
        return NULL;
    process_own_image(process, image);
    if (image_is_relocatable(image))
        take_live_cfi(process->dump, image);
    return image;
}
