#include "process/losses.h"

#include <sys/stat.h>

#include "process/debug_file.h"
#include "process/module_state.h"

static void warn(const struct module *module, const char *what, const char *limit)
{
    crash_warn(module->process->crash, "limit", "%s: %s (%s)", module->name, what, limit);
}

static void warn_of_layout(const struct module *module, const struct layout *layout)
{
    if (layout->header.segment_count > LIMIT_BINARY_SEGMENTS)
        warn(module, "its further program headers are left out", "LIMIT_BINARY_SEGMENTS");
    uint64_t notes_size = 0;
    for (size_t i = 0; i < layout->count; i++) {
        const struct segment *segment = &layout->segments[i];
        if (segment->type == PT_NOTE)
            notes_size += smaller_of(segment->file_size, LIMIT_BINARY_NOTES_SIZE + 1);
        if (segment->type == PT_DYNAMIC && segment->file_size > LIMIT_DYNAMIC_SIZE)
            warn(module, "its dynamic section is read only in part", "LIMIT_DYNAMIC_SIZE");
    }
    /* Once the build ID has been found, the rest of the notes are not missed. */
    if (notes_size > LIMIT_BINARY_NOTES_SIZE && !module->build_id.size)
        warn(module, "its notes are read only in part", "LIMIT_BINARY_NOTES_SIZE");
}

void losses_warn_of_headers(struct module *module)
{
    const struct layout *layout = module_layout(module);
    if (layout)
        warn_of_layout(module, layout);
    if (module_file(module) && module_image(module)->notes.has_long_build_id)
        warn(module, "its build ID is too long to be used", "LIMIT_BUILD_ID_SIZE");
}

void losses_note_use(struct module *module, enum module_use use)
{
    struct process_state *state = module->process->state;
    if (module->state->use == USE_NONE)
        *ARENA_PUSH(module->process->arena, state->used, state->used_count) = module;
    module->state->use = use;
}

static void warn_of_loss(struct process *process, bool matters, const char *code,
                         const char *message)
{
    crash_add_warning(process->crash,
                      (struct warning){code, arena_string(process->arena, message), matters});
}

/* Warns of what may have hidden a file that was not found. Gives whether that file matters. */
static bool warn_of_search(struct module *module)
{
    struct process *process = module->process;
    const struct module_state *state = module->state;
    bool lacks_binary = !module_file(module);
    if (module->is_jit || module->is_vdso ||
        (!lacks_binary && (!state->use || !debug_is_incomplete(state->image))))
        return false;
    bool matters = state->use >= (lacks_binary ? USE_BINARY : USE_DEBUG_INFO);
    struct warning blind_spot =
        finder_blind_spot(process->finder, lacks_binary ? module->path : NULL);
    if (blind_spot.code && (lacks_binary || matters))
        warn_of_loss(process, matters, blind_spot.code, blind_spot.message);
    if (lacks_binary && state->download_failure && (state->consulted || module->is_executable))
        warn_of_loss(process, matters, "debuginfod",
                     arena_format(process->arena, "%s: --debuginfod got no binary: %s",
                                  module->name, state->download_failure));
    return matters;
}

static bool warn_of_module(struct module *module)
{
    struct process *process = module->process;
    const struct module_state *state = module->state;
    bool lacks_a_file = warn_of_search(module);
    const char *gone = map_get(&process->state->given.gone, module->start);
    if (gone)
        warn_of_loss(process, lacks_a_file, "file-gone",
                     arena_format(process->arena,
                                  "%s: %s is gone, though " MANIFEST_NAME
                                  " lists it; copy the collected folder whole",
                                  module->name, gone));
    if (!state->image || (!state->use && !state->consulted))
        return lacks_a_file;
    debug_gather_losses(state->image);
    const struct warning *losses = state->image->losses;
    for (size_t i = 0; i < state->image->loss_count; i++)
        warn_of_loss(process, state->use == USE_DEBUG_INFO, losses[i].code,
                     arena_format(process->arena, "%s: %s", module->name, losses[i].message));
    return lacks_a_file;
}

static void warn_unless_folder(struct process *process, bool matters, const char *option,
                               const char *path)
{
    struct stat status;
    if (path &&
        (stat(path, &status) != 0 || (!S_ISDIR(status.st_mode) && !packages_is_archive(path))))
        warn_of_loss(
            process, matters, "folder-missing",
            arena_format(process->arena, "%s %s is not a folder or an archive", option, path));
}

void losses_warn(struct process *process)
{
    bool lacks_a_file = false;
    for (size_t i = 0; i < process->module_count; i++)
        if (process->modules[i].state->searched)
            lacks_a_file |= warn_of_module(&process->modules[i]);
    for (size_t i = 0; i < process->state->used_count; i++)
        if (process->state->used[i]->is_jit)
            warn_of_module(process->state->used[i]);
    const struct search_options *options = process->finder->options;
    warn_unless_folder(process, lacks_a_file, "--sysroot", options->sysroot);
    for (size_t i = 0; i < options->folders.count; i++)
        warn_unless_folder(process, lacks_a_file, "--search", options->folders.items[i]);
}
