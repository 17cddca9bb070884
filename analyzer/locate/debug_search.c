/* The places are those of gdb's "Debugging Information in Separate Files", and the finder's. */
#include "locate/debug_search.h"

#define DEBUG_FOLDER "/usr/lib/debug"

struct attempt {
    const struct debug_search *search;
    struct finder *finder;
    struct arena *arena;
    struct image *found;
};

/* Each of these does nothing once a file has been found. */
static void try_path(struct attempt *attempt, const char *path)
{
    struct image *image = path && !attempt->found ? image_open(path) : NULL;
    if (image && attempt->search->accept(attempt->search->data, image))
        attempt->found = image;
    else if (image)
        image_close(image);
}

static void try_recorded(struct attempt *attempt, const char *path)
{
    if (!attempt->found)
        try_path(attempt, finder_rooted(attempt->finder, path, attempt->arena));
}

static void try_list(struct attempt *attempt, struct string_list paths)
{
    for (size_t i = 0; i < paths.count; i++)
        try_path(attempt, paths.items[i]);
}

static void try_build_id_folders(struct attempt *attempt)
{
    const char *hex = arena_hex(attempt->arena, attempt->search->build_id);
    if (!hex)
        return;
    const char *path =
        arena_format(attempt->arena, DEBUG_FOLDER "/.build-id/%.2s/%s.debug", hex, hex + 2);
    try_recorded(attempt, path);
    /* A build ID is proof enough, so this machine's files serve for another's too. */
    if (finder_options(attempt->finder)->sysroot)
        try_path(attempt, path);
}

static void try_near_binary(struct attempt *attempt, struct module *module)
{
    struct arena *arena = attempt->arena;
    const char *name = attempt->search->name;
    const char *base = path_basename(name);
    if (name[0] == '/')
        try_recorded(attempt, name);
    if (module_file(module)) {
        const char *folder = path_folder(module_file(module), arena);
        if (name[0] != '/' && name != base)
            try_path(attempt, path_join(folder, name, arena));
        try_path(attempt, path_join(folder, base, arena));
        try_path(attempt, arena_format(arena, "%s/.debug/%s", folder, base));
    }
    if (module->path && module->path[0] == '/') {
        const char *folder = path_folder(module->path, arena);
        try_recorded(attempt, path_join(folder, base, arena));
        try_recorded(attempt, arena_format(arena, DEBUG_FOLDER "%s/%s", folder, base));
    }
}

struct image *debug_search_open(struct module *module, const struct debug_search *search)
{
    struct attempt attempt = {search, module->process->finder, module->process->arena, NULL};
    try_build_id_folders(&attempt);
    if (!attempt.found && search->name)
        try_near_binary(&attempt, module);
    if (!attempt.found)
        try_list(&attempt, finder_by_build_id(attempt.finder, search->build_id, attempt.arena));
    if (!attempt.found && search->name)
        try_list(&attempt, finder_by_name(attempt.finder, search->name, attempt.arena));
    if (!attempt.found)
        try_path(&attempt, finder_download(attempt.finder, DOWNLOAD_DEBUG_FILE, search->build_id,
                                           attempt.arena));
    return attempt.found;
}
