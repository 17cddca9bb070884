/* The places are those of gdb's "Debugging Information in Separate Files", and the finder's. */
#include "locate/debug_search.h"

#include "base/heap.h"

#define DEBUG_FOLDER "/usr/lib/debug"

static void add(struct string_list *paths, const char *path, struct arena *arena)
{
    if (path)
        string_list_add(paths, path, arena);
}

static void add_named(struct string_list *paths, struct finder *finder,
                      const struct debug_search *search, struct arena *arena)
{
    const char *name = search->name;
    const char *base = path_basename(name);
    if (name[0] == '/')
        add(paths, finder_rooted(finder, name), arena);
    if (search->binary) {
        const char *folder = path_folder(search->binary, arena);
        if (name[0] != '/' && name != base)
            add(paths, path_join(folder, name, arena), arena);
        add(paths, path_join(folder, base, arena), arena);
        add(paths, arena_format(arena, "%s/.debug/%s", folder, base), arena);
    }
    if (search->recorded && search->recorded[0] == '/') {
        const char *beside = path_join(path_folder(search->recorded, arena), base, arena);
        add(paths, finder_rooted(finder, beside), arena);
        add(paths, finder_rooted(finder, arena_format(arena, DEBUG_FOLDER "%s", beside)), arena);
    }
}

static struct string_list usual_paths(struct finder *finder, const struct debug_search *search,
                                      struct arena *arena)
{
    struct string_list paths = {0};
    SCOPED(free)
    char *holder = search->holder && search->name[0] != '/' ? realpath(search->holder, NULL) : NULL;
    if (holder)
        add(&paths, path_join(path_folder(holder, arena), search->name, arena), arena);
    const char *by_id = finder_build_id_path(DEBUG_FOLDER, search->build_id, ".debug", arena);
    if (by_id)
        add(&paths, finder_rooted(finder, by_id), arena);
    /* A build ID is proof enough, so this machine's files serve for another's too. */
    if (finder->options->sysroot)
        add(&paths, by_id, arena);
    if (search->name)
        add_named(&paths, finder, search, arena);
    return paths;
}

struct string_list debug_search_paths(struct finder *finder, const struct debug_search *search,
                                      enum debug_place place, struct arena *arena)
{
    struct string_list paths = {0};
    if (place == DEBUG_PLACE_USUAL)
        paths = usual_paths(finder, search, arena);
    else if (place == DEBUG_PLACE_BY_ID)
        paths = finder_by_build_id(finder, search->build_id, arena);
    else if (place == DEBUG_PLACE_BY_NAME && search->name)
        paths = finder_by_name(finder, search->name, arena);
    else if (place == DEBUG_PLACE_SERVER)
        add(&paths, finder_download(finder, DOWNLOAD_DEBUG_FILE, search->build_id).path, arena);
    return paths;
}
