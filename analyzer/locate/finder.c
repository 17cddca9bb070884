#include "locate/finder.h"

#include <dirent.h>

#include "base/map.h"
#include "locate/folder_index.h"
#include "locate/image_cache.h"
#include "locate/sysroot.h"

struct finder {
    const struct search_options *options;
    struct arena *arena;
    struct image_cache *cache;
    struct folder_index *index;
    char *core_folder;
    struct map rooted;  /* by recorded path; "" where nothing is there */
    struct map tangled; /* those paths that lead through too many links */
    struct map split;   /* by folder: a .dwo or .dwp file there; likewise */
    struct downloader *downloader;
};

struct finder *finder_open(const struct search_options *options)
{
    struct arena *arena = arena_open();
    struct finder *finder = ARENA_NEW(arena, struct finder);
    finder->options = options;
    finder->arena = arena;
    finder->cache = image_cache_open();
    finder->index = folder_index_new(options->folders, arena);
    if (options->debuginfod)
        finder->downloader = downloader_open(arena);
    return finder;
}

void finder_close(struct finder *finder)
{
    image_cache_close(finder->cache);
    if (finder->downloader)
        downloader_close(finder->downloader);
    arena_close(finder->arena);
}

const struct search_options *finder_options(const struct finder *finder)
{
    return finder->options;
}

struct image_cache *finder_cache(struct finder *finder)
{
    return finder->cache;
}

void finder_begin(struct finder *finder, const char *core_path, struct arena *arena)
{
    image_cache_trim(finder->cache);
    if (finder->downloader)
        downloader_allow(finder->downloader, finder->options->download_seconds);
    bool is_file = core_path && !string_equal(core_path, "-");
    finder->core_folder = is_file ? path_folder(core_path, arena) : NULL;
}

const char *finder_core_folder(const struct finder *finder)
{
    return finder->core_folder;
}

static const char *remember(struct finder *finder, struct map *map, const char *key,
                            const char *path)
{
    char *kept = arena_string(finder->arena, path ? path : "");
    map_put_named(map, arena_string(finder->arena, key), kept, finder->arena);
    return kept;
}

const char *finder_rooted(struct finder *finder, const char *path, struct arena *arena)
{
    const char *root = finder->options->sysroot;
    if (!root)
        return path;
    const char *found = map_get_named(&finder->rooted, path);
    bool too_many_links = false;
    if (!found)
        found = remember(finder, &finder->rooted, path,
                         sysroot_resolve(root, path, arena, &too_many_links));
    if (too_many_links)
        remember(finder, &finder->tangled, path, NULL);
    return *found ? found : NULL;
}

struct image_loss finder_blind_spot(struct finder *finder, const char *path)
{
    if (path && map_get_named(&finder->tangled, path))
        return (struct image_loss){"limit",
                                   "the search for files was cut short (LIMIT_SYMBOLIC_LINKS)"};
    return folder_index_blind_spot(finder->index);
}

bool finder_sees_split_files(struct finder *finder, const char *folder)
{
    const char *found = folder ? map_get_named(&finder->split, folder) : "";
    if (found)
        return *found;
    DIR *stream = opendir(folder);
    for (const struct dirent *entry; stream && !found && (entry = readdir(stream));)
        if (string_ends_with(entry->d_name, ".dwo") || string_ends_with(entry->d_name, ".dwp"))
            found = entry->d_name;
    found = remember(finder, &finder->split, folder, found);
    if (stream)
        closedir(stream);
    return *found;
}

const char *finder_build_id_path(const char *folder, struct bytes build_id, const char *suffix,
                                 struct arena *arena)
{
    const char *hex = build_id.size > 1 ? arena_hex(arena, build_id) : NULL;
    return hex ? arena_format(arena, "%s/.build-id/%.2s/%s%s", folder, hex, hex + 2, suffix) : NULL;
}

struct string_list finder_collected(struct finder *finder, struct bytes build_id,
                                    const char *suffix, struct arena *arena)
{
    struct string_list paths = {0};
    const char *folder = finder->core_folder;
    if (folder && build_id.size > 1) {
        string_list_add(&paths, finder_build_id_path(folder, build_id, suffix, arena), arena);
        string_list_add(&paths,
                        arena_format(arena, "%s/%s%s", folder, arena_hex(arena, build_id), suffix),
                        arena);
    }
    return paths;
}

static void add_all(struct string_list *list, struct string_list more, struct arena *arena)
{
    for (size_t i = 0; i < more.count; i++)
        string_list_add(list, more.items[i], arena);
}

struct string_list finder_by_build_id(struct finder *finder, struct bytes build_id,
                                      struct arena *arena)
{
    struct string_list paths = {0};
    const char *hex = arena_hex(arena, build_id);
    if (!hex)
        return paths;
    if (finder->options->exe)
        string_list_add(&paths, finder->options->exe, arena);
    add_all(&paths, finder_collected(finder, build_id, "", arena), arena);
    add_all(&paths, finder_collected(finder, build_id, ".debug", arena), arena);
    add_all(&paths, folder_index_with_id(finder->index, hex), arena);
    return paths;
}

struct string_list finder_by_name(struct finder *finder, const char *name, struct arena *arena)
{
    struct string_list paths = {0};
    name = path_basename(name);
    if (finder->core_folder)
        string_list_add(&paths, path_join(finder->core_folder, name, arena), arena);
    add_all(&paths, folder_index_named(finder->index, name), arena);
    return paths;
}

struct download finder_download(struct finder *finder, enum download_kind what,
                                struct bytes build_id)
{
    if (!finder->downloader || !build_id.size || build_id.size > LIMIT_BUILD_ID_SIZE)
        return (struct download){0};
    return downloader_fetch(finder->downloader, what, build_id);
}
