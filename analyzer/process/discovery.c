#include "process/discovery.h"

#include "process/given_modules.h"
#include "process/link_map.h"
#include "process/listed_modules.h"
#include "process/mapped_modules.h"

enum { MAPPINGS_TO_DYNAMIC = 8 };

static void add_vdso(struct process *process)
{
    uint64_t address = process->dump->start.vdso;
    const struct mapping *mapping = address ? dump_mapping_at(process->dump, address) : NULL;
    if (!mapping)
        return;
    struct module module = module_new(process, "[vdso]");
    module.is_vdso = true;
    if (!module_read_header(&module, address))
        module.start = module.bias = address;
    module.end = mapping->end;
    module_list_add(&module);
    module_list_settle(process);
}

/* Without NT_FILE. The kernel's short name is the last resort, as it is cut at 15 bytes. */
static const char *program_path(struct process *process)
{
    const struct dump *dump = process->dump;
    const char *path = dump->executable;
    if (!path)
        path = link_map_path(process, process->dump->start.path);
    if (!path && is_present(dump->name)) {
        const char *typed = process_argument(process, 0);
        path = typed && string_starts_with(path_basename(typed), dump->name) ? typed : dump->name;
    }
    return path ? path : process->state->given.exe;
}

/* The module that the kernel started, where no mapping has shown it. */
static struct module unmapped_program(struct process *process)
{
    uint64_t headers = process->dump->start.headers;
    const struct mapping *mapping = dump_mapping_at(process->dump, headers);
    struct module module = module_new(process, program_path(process));
    if (mapping && mapping->path)
        module_set_path(&module, mapping->path);
    if (headers && module_read_header(&module, page_down(process, headers)))
        return module;
    module.state->anchor = ANCHOR_ENTRY;
    if (mapping && headers) {
        module.start = module.bias = page_down(process, headers);
        module.end = mapping->end;
    }
    return module;
}

/* With no auxiliary vector: the module that is no library, or that has the process's name. */
static struct module *program_by_headers(struct process *process)
{
    for (size_t i = 0; i < process->module_count; i++) {
        struct module *module = &process->modules[i];
        const struct layout *layout = &module->state->layout;
        if (layout->count && (layout->header.type == ET_EXEC || link_map_root(module)))
            return module;
        if (module->path && is_present(process->dump->name) &&
            string_starts_with(module->name, process->dump->name))
            return module;
    }
    return NULL;
}

static void mark_executable(struct process *process, struct module *module)
{
    if (process->executable) {
        process->executable->is_executable = false;
        process->executable->state->given = NULL;
        process->executable->state->given_rejected = (struct rejection){0};
    }
    process->executable = module;
    module->is_executable = true;
    module->state->given = process->state->given.exe;
    if (!module->state->file)
        module->state->searched = false;
}

/* After `ld.so ./app` the link map gives the program no name, but the command line does. */
static void mark_loaded_program(struct process *process, struct module *module)
{
    if (!module->path)
        module_set_path(module, process_argument(process, 1));
    mark_executable(process, module);
}

static void find_started_program(struct process *process)
{
    uint64_t entry = process->dump->start.entry;
    struct module *module =
        process_binary_at(process, entry ? entry : process->dump->start.headers);
    if (!module && process->dump->module_count)
        module = process_binary_at(process, process->dump->modules[0].start);
    if (!module && !entry)
        module = program_by_headers(process);
    if (module) {
        if (!module->path)
            module_set_path(module, program_path(process));
        mark_executable(process, module);
        return;
    }
    struct module program = unmapped_program(process);
    program.is_executable = true;
    program.state->given = process->state->given.exe;
    if (program.path || program.end)
        module_list_add(&program);
    module_list_settle(process);
}

/* `ld.so ./app` starts the loader, which has no DT_DEBUG entry. The program is the module whose
 * entry the loader has filled in. */
static uint64_t find_root(struct process *process)
{
    struct module *started = process->executable;
    const struct layout *layout = started ? module_layout(started) : NULL;
    if (!layout)
        return started ? link_map_search_root(process, started->start) : 0;
    uint64_t root = link_map_root(started);
    if (root || layout->header.type == ET_EXEC || layout_find(layout, PT_INTERP))
        return root;
    for (size_t i = 0; i < process->module_count; i++) {
        struct module *module = &process->modules[i];
        if (module->is_vdso || module == started)
            continue;
        root = module_layout(module) ? link_map_root(module)
                                     : link_map_search_root(process, module->start);
        if (root)
            return root;
    }
    return 0;
}

/* All that a core without NT_FILE or headers tells of a library's extent: from its bias to the
 * mapping of its dynamic section. */
static bool span_linked(struct module *module, const struct link_entry *entry,
                        const struct mapping *data)
{
    const struct dump *dump = module->process->dump;
    size_t first = dump_mapping_from(dump, entry->bias);
    module->start = entry->bias;
    module->end = data ? data->end : entry->dynamic + 1;
    if (data && first + MAPPINGS_TO_DYNAMIC < (size_t)(data - dump->mappings))
        module->start = data->start;
    return module->start < module->end;
}

static bool make_linked(struct process *process, const struct link_entry *entry,
                        struct module *module)
{
    const struct mapping *data = dump_mapping_at(process->dump, entry->dynamic);
    bool has_file = data && data->path;
    if (!has_file && process->dump->holds.file_names && !data)
        return false;
    *module = module_new(process, has_file ? data->path : link_map_path(process, entry->name));
    if (module_read_header(module, entry->bias))
        return entry->dynamic >= module->start && entry->dynamic < module->end;
    if (has_file)
        mapped_modules_span(module, data);
    module->bias = entry->bias;
    return has_file || ((module->path || data) && entry->bias && span_linked(module, entry, data));
}

static void link_module(struct module *module, const struct link_entry *entry)
{
    struct module_state *state = module->state;
    if (module->link_map)
        return;
    module->link_map = entry->address;
    state->link_name = entry->name;
    if (!module->path)
        module_set_path(module, link_map_path(module->process, entry->name));
    if (state->layout.count || state->file || module->is_vdso)
        return;
    state->anchor = ANCHOR_BIAS;
    state->dynamic = entry->dynamic;
    module->bias = entry->bias;
    module->end = larger_of(module->end, entry->dynamic + 1);
}

/* The first entry is the program's, even where nothing else has shown how far it extends. */
static struct module *module_of_entry(struct process *process, const struct link_entry *entry,
                                      bool is_first)
{
    struct module *module = process_binary_at(process, entry->dynamic);
    struct module *started = process->executable;
    if (!module && is_first && started && started->state->anchor == ANCHOR_ENTRY &&
        !started->state->file && started->start <= entry->dynamic)
        return started;
    return module;
}

static void add_linked_modules(struct process *process)
{
    uint64_t root = find_root(process);
    module_list_settle(process); /* Finding a file may have moved its module. */
    struct link_map map = link_map_read(process, root);
    for (size_t i = 0; i < map.count; i++) {
        const struct link_entry *entry = &map.entries[i];
        struct module *known = module_of_entry(process, entry, i == 0);
        struct module added;
        if (known) {
            link_module(known, entry);
            if (i == 0 && !known->is_executable && !known->is_vdso)
                mark_loaded_program(process, known);
        } else if (entry->dynamic && make_linked(process, entry, &added)) {
            link_module(&added, entry);
            module_list_add(&added);
        }
    }
    module_list_settle(process);
}

/* Later stages read a module's bias and extent directly, so they must be final by then. */
static void place_by_files(struct process *process)
{
    for (size_t i = 0; i < process->module_count; i++)
        module_layout(&process->modules[i]);
    module_list_settle(process);
}

bool discover_modules(struct process *process, struct error *err)
{
    const char *exe = process->state->given.exe;
    if (exe && !given_image(process, "--exe", exe, err))
        return false;
    add_vdso(process);
    listed_modules_add(process);
    mapped_modules_add_with_headers(process);
    mapped_modules_add_without_headers(process);
    find_started_program(process);
    add_linked_modules(process);
    if (!given_modules_add(process, err))
        return false;
    place_by_files(process);
    return true;
}
