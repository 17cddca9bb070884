#include "process/module_list.h"

#include <stdlib.h>

#include "base/sorted.h"
#include "process/loaded_header.h"

struct module module_new(struct process *process, const char *path)
{
    struct module module = {.process = process,
                            .state = ARENA_NEW(process->arena, struct module_state)};
    module_set_path(&module, path);
    return module;
}

void module_set_path(struct module *module, const char *path)
{
    module->path = path;
    module->name = path && *path_basename(path) ? path_basename(path) : "[unnamed]";
}

bool module_place(struct module *module, const struct layout *layout, uint64_t bias)
{
    const struct process *process = module->process;
    uint64_t start = 0;
    uint64_t end = 0;
    if (!layout_extent(layout, process->dump->page_size, &start, &end))
        return false;
    uint64_t live = live_address(process, bias, start);
    if (!checked_add(live, end - start, &end))
        return false;
    module->bias = live - start;
    module->start = live;
    module->end = end;
    return true;
}

bool module_read_header(struct module *module, uint64_t address)
{
    struct layout layout;
    uint64_t bias = 0;
    if (!loaded_header_read(module->process, address, &layout, &bias) ||
        !module_place(module, &layout, bias))
        return false;
    struct binary_notes notes = loaded_notes(module->process, &layout, bias);
    module->build_id = notes.build_id;
    module->state->package = notes.package;
    module->state->layout = layout;
    module->state->anchor = ANCHOR_BIAS;
    return true;
}

void module_list_add(const struct module *module)
{
    struct process *process = module->process;
    struct process_state *state = process->state;
    if (process->module_count + state->added_count >= LIMIT_MODULES)
        crash_warn(process->crash, "limit", "further modules are left out (LIMIT_MODULES)");
    else
        *ARENA_PUSH(process->arena, state->added, state->added_count) = *module;
}

static int by_start(const void *a, const void *b)
{
    const struct module *left = a;
    const struct module *right = b;
    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;
    return (left->end > right->end) - (left->end < right->end);
}

void module_list_settle(struct process *process)
{
    struct process_state *state = process->state;
    for (size_t i = 0; i < state->added_count; i++)
        *ARENA_PUSH(process->arena, process->modules, process->module_count) = state->added[i];
    state->added = NULL;
    state->added_count = 0;
    SORT(process->modules, process->module_count, by_start);
    process->executable = NULL;
    for (size_t i = 0; i < process->module_count; i++) {
        struct module *module = &process->modules[i];
        if (i + 1 < process->module_count)
            module->end = smaller_of(module->end, module[1].start);
        if (module->is_executable)
            process->executable = module;
    }
}

struct module *process_binary_at(const struct process *process, uint64_t address)
{
    size_t below = COUNT_UP_TO(process->modules, process->module_count, start, address);
    return below && address < process->modules[below - 1].end ? &process->modules[below - 1] : NULL;
}
