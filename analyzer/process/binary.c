/* Finds a module's binary: tries each place in turn, and takes the first file that passes. */
#include <errno.h>

#include "locate/image_cache.h"
#include "process/core_image.h"
#include "process/jit.h"
#include "process/link_map.h"
#include "process/listed_modules.h"
#include "process/verify.h"

enum { PATH_TAILS = 8 };

/* What tells the first debug file near the core or the binary from others; "" if there is none. */
static const char *nearby_debug_file(const struct module *module, struct image *image,
                                     const char *path)
{
    struct finder *finder = module->process->finder;
    struct arena *arena = module->process->arena;
    bool has_dwarf = image_section(image, ".debug_info");
    struct string_list paths = {0};
    if (!has_dwarf)
        paths = finder_collected(finder, image->notes.build_id, ".debug", arena);
    struct cursor link = image_cursor(image, has_dwarf ? ".gnu_debugaltlink" : ".gnu_debuglink");
    const char *name = cursor_string(&link);
    const char *beside = path_folder(path, arena);
    const char *folders[] = {finder->core_folder, beside, path_join(beside, ".debug", arena)};
    for (size_t i = 0; name && i < COUNT_OF(folders); i++)
        if (folders[i])
            string_list_add(&paths, path_join(folders[i], path_basename(name), arena), arena);
    for (size_t i = 0; i < paths.count; i++) {
        const struct image *found = image_cache_file(finder->cache, paths.items[i]);
        if (found && found->notes.build_id.size)
            return arena_format(arena, "%s %zu", arena_hex(arena, found->notes.build_id),
                                found->bytes.size);
        if (found || errno == ENOEXEC || image_is_unreadable(errno))
            return paths.items[i];
    }
    return "";
}

/* Split DWARF has no build ID to tell whose it is, so the folders that hold some stand for it. */
static const char *split_folders(const struct module *module, struct image *image, const char *path,
                                 bool has_debug_file)
{
    struct process *process = module->process;
    if (!has_debug_file && !image_section(image, ".debug_addr"))
        return "";
    const char *folders[] = {process->finder->core_folder, path_folder(path, process->arena)};
    struct string_list holding = {0};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (finder_sees_split_files(process->finder, folders[i]))
            string_list_add(&holding, folders[i], process->arena);
    return string_list_join(holding, "\n", process->arena);
}

/* Which debug file was found, or why none was, is kept on the image. So in a batch, the cores that
 * came with one must not share an image with those that came with another or with none. */
static struct image *image_to_use(const struct module *module, struct image *image,
                                  const char *path)
{
    const char *debug_file = nearby_debug_file(module, image, path);
    const char *folders = split_folders(module, image, path, *debug_file);
    const struct archive_tree *input = module->process->finder->packages->input;
    const char *archive = input && input->binaries.count ? input->listings[0]->path : "";
    if (!*debug_file && !*folders && !*archive)
        return image;
    const char *kind =
        arena_format(module->process->arena, "%s\n%s\n%s", debug_file, folders, archive);
    struct image *twin = image_cache_twin(module->process->finder->cache, path, kind);
    return twin && bytes_equal(twin->notes.build_id, image->notes.build_id) ? twin : image;
}

/* Uses the file if it is the module's, and otherwise keeps the reason in `rejection`, if empty. */
static bool try_file(struct module *module, const char *path, struct rejection *rejection)
{
    struct module_state *state = module->state;
    struct image *image = path ? image_cache_file(module->process->finder->cache, path) : NULL;
    if (path && !image && image_is_unreadable(errno) && !state->unreadable.file)
        state->unreadable =
            (struct rejection){path, arena_string(module->process->arena, strerror(errno))};
    if (!image)
        return false;
    const struct archive_member *member = packages_member(module->process->finder->packages, path);
    path = member && path != state->given ? member->path : path;
    struct verification result = verify_binary(module, image);
    if (result.status < MODULE_UNVERIFIED) {
        if (rejection && (!rejection->file || result.status > state->status))
            *rejection = (struct rejection){path, result.reason};
        if (rejection && result.status == MODULE_MISMATCH)
            state->status = MODULE_MISMATCH;
        return false;
    }
    if (!state->layout.count && !module_place(module, &image->layout, result.bias))
        return false;
    if (result.status == MODULE_VERIFIED && !module->build_id.size)
        module->build_id = image->notes.build_id;
    if (!module->path) {
        module_set_path(module, path);
        state->given = path;
    }
    state->status = result.status;
    state->image = image_to_use(module, image, path);
    state->file = path;
    return true;
}

/* A file that only its name recommends. */
static bool try_named(struct module *module, const char *path)
{
    return try_file(module, path, &module->state->rejected);
}

/* A relative path was relative to the process's folder, which is not ours. */
static bool try_recorded(struct module *module, const char *path)
{
    struct process *process = module->process;
    if (!path || (path[0] != '/' && !process->finder->options->sysroot))
        return false;
    return try_named(module, finder_rooted(process->finder, path));
}

/* For /srv/app/lib/x.so: FOLDER/srv/app/lib/x.so, and so on down to FOLDER/x.so. The longest
 * goes first, as it tells two files of one name apart. */
static bool try_tails(struct module *module, const char *folder, const char *path)
{
    if (!folder || !path)
        return false;
    size_t parts = 0;
    for (const char *at = path; *at; at++)
        parts += *at == '/';
    for (const char *tail = path; tail; parts--) {
        if (*tail != '/' && !string_starts_with(tail, "./") &&
            (parts < PATH_TAILS || tail == path + 1) &&
            try_named(module, path_join(folder, tail, module->process->arena)))
            return true;
        tail = strchr(tail, '/');
        tail = tail ? tail + 1 : NULL;
    }
    return false;
}

/* Libraries often travel with their program. */
static const char *program_folder(const struct module *module)
{
    const struct process *process = module->process;
    const char *exe = process->finder->options->exe;
    if (module->is_executable || !process->executable)
        return NULL;
    if (!exe && module->path && module->path[0] != '/')
        exe = process->executable->state->file;
    return exe ? path_folder(exe, process->arena) : NULL;
}

static bool try_nearby(struct module *module, const char *path)
{
    struct process *process = module->process;
    if (!path)
        return false;
    if (try_tails(module, process->finder->core_folder, path) ||
        try_tails(module, program_folder(module), path))
        return true;
    struct string_list named = finder_by_name(process->finder, path, process->arena);
    for (size_t i = 0; i < named.count; i++)
        if (try_named(module, named.items[i]))
            return true;
    return false;
}

/* Where it is found is then its path, as far as can be told. */
static bool try_usual_folders(struct module *module)
{
    const struct string_list paths = listed_modules_usual_paths(module);
    for (size_t i = 0; i < paths.count; i++) {
        if (try_recorded(module, paths.items[i])) {
            module_set_path(module, paths.items[i]);
            return true;
        }
    }
    return false;
}

static bool try_build_id(struct module *module)
{
    struct process *process = module->process;
    struct string_list paths =
        finder_by_build_id(process->finder, module->build_id, process->arena);
    for (size_t i = 0; i < paths.count; i++)
        if (try_file(module, paths.items[i], NULL))
            return true;
    return false;
}

static bool try_servers(struct module *module)
{
    struct download download =
        finder_download(module->process->finder, DOWNLOAD_BINARY, module->build_id);
    module->state->download_failure = download.failure;
    return try_file(module, download.path, NULL);
}

/* The loader's name for it may be a symbolic link, and that may be the name it was copied under. */
static const char *other_path(const struct module *module)
{
    const char *path = module_loader_path(module);
    /* The kernel records a script's name where the command line has its interpreter's. */
    if (module->is_executable && !module->process->dump->holds.file_names)
        path = process_argument(module->process, 0);
    return string_equal(path, module->path) ? NULL : path;
}

/* An installed program is often stripped, while the copy beside its core has kept its symbols. */
static bool try_fuller_copy(struct module *module)
{
    struct process *process = module->process;
    struct image_cache *cache = process->finder->cache;
    const char *folder = process->finder->core_folder;
    const char *path = folder ? path_join(folder, module->name, process->arena) : NULL;
    const struct image *copy = path ? image_cache_file(cache, path) : NULL;
    const char *recorded =
        copy && module->path ? finder_rooted(process->finder, module->path) : NULL;
    const struct image *installed = recorded ? image_cache_file(cache, recorded) : NULL;
    return installed && copy->bytes.size > installed->bytes.size && try_file(module, path, NULL);
}

static bool find_file(struct module *module)
{
    struct module_state *state = module->state;
    if (try_file(module, state->given, &state->given_rejected))
        return true;
    if (module->is_executable && module->build_id.size && try_fuller_copy(module))
        return true;
    /* Without an ID to settle it, a file that the user brought beats this machine's own. */
    if (!module->build_id.size)
        return try_nearby(module, module->path) || try_nearby(module, other_path(module)) ||
               try_recorded(module, module->path) || try_recorded(module, other_path(module));
    return try_usual_folders(module) || try_recorded(module, module->path) ||
           try_nearby(module, module->path) || try_recorded(module, other_path(module)) ||
           try_nearby(module, other_path(module)) || try_build_id(module) || try_servers(module);
}

static void search(struct module *module)
{
    struct module_state *state = module->state;
    if (state->searched)
        return;
    state->searched = true;
    if (module->is_jit || module->is_vdso)
        state->status = module->is_jit || state->layout.count ? MODULE_VERIFIED : MODULE_MISSING;
    else
        find_file(module);
}

struct image *module_image(struct module *module)
{
    if (!module)
        return NULL;
    struct module_state *state = module->state;
    search(module);
    if (!state->image && !state->rebuilt) {
        state->rebuilt = true;
        state->image = module->is_jit ? jit_image(module) : core_image(module);
    }
    return state->image;
}

enum module_status module_status(struct module *module)
{
    search(module);
    return module->state->status;
}

const char *module_file(struct module *module)
{
    search(module);
    return module->state->file;
}

bool module_was_given(struct module *module)
{
    return module_file(module) && module->state->file == module->state->given;
}

const char *module_loader_path(const struct module *module)
{
    return link_map_path(module->process, module->state->link_name);
}

const struct layout *module_layout(struct module *module)
{
    if (module->state->layout.count)
        return &module->state->layout;
    return module_file(module) ? &module->state->image->layout : NULL;
}
