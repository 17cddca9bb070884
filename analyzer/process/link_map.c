#include "process/link_map.h"

#include <limits.h>

#include "base/cursor.h"
#include "base/map.h"
#include "process/loaded_header.h"
#include "process/memory.h"
#include "process/module_state.h"

/* Indexes of words in <link.h>'s `struct r_debug_extended`. */
enum { ROOT_FIRST_ENTRY = 1, ROOT_NEXT_NAMESPACE = 5 };
/* A dynamic section lies near the start of its program's data. */
enum { MAPPINGS_TO_DATA = 8, DYNAMIC_REACH = 256 * 1024 };

/* 0 unless it looks like one. Version 2 adds the chain of namespaces. */
static uint64_t root_version(const struct process *process, uint64_t root)
{
    uint64_t version;
    dump_uint(process->dump, root, 4, &version);
    return version <= 2 ? version : 0;
}

uint64_t link_map_root(struct module *module)
{
    struct process *process = module->process;
    const struct layout *layout = module_layout(module);
    if (!layout)
        return 0;
    struct bytes dynamic = loaded_dynamic(process, layout, module->bias);
    return elf_dynamic_value(&layout->header, dynamic, DT_DEBUG);
}

/* A DT_DEBUG entry is real if it leads to a link map whose first entry points back near it. */
static bool leads_back(const struct process *process, uint64_t entry_at, uint64_t root)
{
    size_t word = process->dump->word_size;
    uint64_t first = 0;
    uint64_t dynamic = 0;
    return root_version(process, root) &&
           dump_uint(process->dump, root + ROOT_FIRST_ENTRY * word, word, &first) &&
           dump_uint(process->dump, first + 2 * word, word, &dynamic) &&
           entry_at - dynamic < LIMIT_DYNAMIC_SIZE;
}

uint64_t link_map_search_root(struct process *process, uint64_t address)
{
    const struct dump *dump = process->dump;
    size_t word = dump->word_size;
    size_t first = dump_mapping_from(dump, address);
    for (size_t i = first; i < dump->mapping_count && i < first + MAPPINGS_TO_DATA; i++) {
        const struct mapping *mapping = &dump->mappings[i];
        if (mapping->permits & PERMIT_EXECUTE)
            continue;
        struct bytes data =
            loaded_bytes(process, mapping->start, smaller_of(mapping->dumped, DYNAMIC_REACH));
        struct cursor cursor = cursor_over(data, dump->big_endian);
        for (uint64_t tag = 0; cursor_left(&cursor);) {
            uint64_t value = cursor_uint(&cursor, word);
            if (tag == DT_DEBUG && leads_back(process, mapping->start + cursor.offset, value))
                return value;
            tag = value;
        }
    }
    return 0;
}

/* Whether `address` is new. A damaged list may lead back into itself. */
static bool visit(struct process *process, struct map *seen, uint64_t address)
{
    if (!address || map_get(seen, address))
        return false;
    if (seen->count >= LIMIT_MODULES) {
        crash_warn(process->crash, "limit", "the link map is read only in part (LIMIT_MODULES)");
        return false;
    }
    map_put(seen, address, process, process->arena);
    return true;
}

static void read_chain(struct process *process, uint64_t address, struct map *seen,
                       struct link_map *map)
{
    const struct dump *dump = process->dump;
    size_t word = dump->word_size;
    while (visit(process, seen, address)) {
        struct link_entry entry = {.address = address};
        if (dump_uint(dump, address, word, &entry.bias) &&
            dump_uint(dump, address + word, word, &entry.name) &&
            dump_uint(dump, address + 2 * word, word, &entry.dynamic) &&
            dump_uint(dump, address + 3 * word, word, &address))
            *ARENA_PUSH(process->arena, map->entries, map->count) = entry;
    }
}

struct link_map link_map_read(struct process *process, uint64_t root)
{
    size_t word = process->dump->word_size;
    struct link_map map = {0};
    struct map seen = {0};
    while (visit(process, &seen, root)) {
        uint64_t first = 0;
        if (dump_uint(process->dump, root + ROOT_FIRST_ENTRY * word, word, &first))
            read_chain(process, first, &seen, &map);
        if (root_version(process, root) < 2 ||
            !dump_uint(process->dump, root + ROOT_NEXT_NAMESPACE * word, word, &root))
            break;
    }
    return map;
}

const char *link_map_path(struct process *process, uint64_t address)
{
    const char *path = address ? memory_string(process, address, PATH_MAX, process->arena) : NULL;
    return is_present(path) ? path : NULL;
}
