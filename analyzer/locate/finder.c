#include "locate/finder.h"

#include <dirent.h>

#include "base/map.h"
#include "locate/folder_index.h"
#include "locate/image_cache.h"
#include "locate/sysroot.h"

struct finder *finder_open(const struct search_options *options)
{
    struct arena *arena = arena_open();
    struct finder *finder = ARENA_NEW(arena, struct finder);
    finder->options = options;
    finder->arena = arena;
    finder->packages = packages_open(arena);
    finder->cache = image_cache_open(finder->packages);
    finder->index = folder_index_new(options->folders, finder->packages, arena);
    finder->downloader.arena = arena;
    return finder;
}

void finder_close(struct finder *finder)
{
    image_cache_close(finder->cache);
    packages_close(finder->packages);
    downloader_close(&finder->downloader);
    arena_close(finder->arena);
}

bool finder_check(const struct finder *finder, struct error *err)
{
    return (!finder->sysroot || sysroot_check(finder->sysroot, err)) &&
           folder_index_check(finder->index, err);
}

static char *folder_of(struct finder *finder, const char *path, struct arena *arena)
{
    const struct archive_member *member = packages_member(finder->packages, path);
    return member && !strchr(member->name, '/') ? arena_format(arena, "%s!.", member->listing->path)
                                                : path_folder(path, arena);
}

void finder_begin(struct finder *finder, const char *core_path, struct arena *arena)
{
    image_cache_trim(finder->cache);
    finder->packages->expected = NULL;
    finder->downloader.allowance = finder->options->download_seconds * 1000;
    bool is_file = core_path && !string_equal(core_path, "-");
    finder->core_folder = is_file ? folder_of(finder, core_path, arena) : NULL;
}

const char *finder_rooted(struct finder *finder, const char *path)
{
    const char *root = finder->options->sysroot;
    if (root && !finder->sysroot)
        finder->sysroot = sysroot_open(root, finder->packages, finder->arena);
    return root ? sysroot_resolve(finder->sysroot, path) : path;
}

struct warning finder_blind_spot(struct finder *finder, const char *path)
{
    if (path && finder->sysroot && sysroot_is_tangled(finder->sysroot, path))
        return (struct warning){
            "limit", .message = "the search for files was cut short (LIMIT_SYMBOLIC_LINKS)"};
    return folder_index_blind_spot(finder->index);
}

bool finder_sees_split_files(struct finder *finder, const char *folder)
{
    const char *found = folder ? map_get_named(&finder->split, folder) : "";
    if (found)
        return *found;
    SCOPED(closedir) DIR *stream = opendir(folder);
    for (const struct dirent *entry; stream && !found && (entry = readdir(stream));)
        if (string_ends_with(entry->d_name, ".dwo") || string_ends_with(entry->d_name, ".dwp"))
            found = entry->d_name;
    char *kept = arena_string(finder->arena, found ? found : "");
    map_put_named(&finder->split, arena_string(finder->arena, folder), kept, finder->arena);
    return *kept;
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
        string_list_format(&paths, arena, "%s/%s%s", folder, arena_hex(arena, build_id), suffix);
    }
    return paths;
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
    string_list_add_all(&paths, finder_collected(finder, build_id, "", arena), arena);
    string_list_add_all(&paths, finder_collected(finder, build_id, ".debug", arena), arena);
    tree_add_binaries(finder->packages->input, hex, &paths, arena);
    folder_index_with_id(finder->index, hex, &paths, arena);
    return paths;
}

struct string_list finder_by_name(struct finder *finder, const char *name, struct arena *arena)
{
    struct string_list paths = {0};
    name = path_basename(name);
    if (finder->core_folder)
        string_list_add(&paths, path_join(finder->core_folder, name, arena), arena);
    tree_add_binaries(finder->packages->input, name, &paths, arena);
    folder_index_named(finder->index, name, &paths, arena);
    return paths;
}

struct download finder_download(struct finder *finder, enum download_kind what,
                                struct bytes build_id)
{
    if (!finder->options->debuginfod || !build_id.size || build_id.size > LIMIT_BUILD_ID_SIZE)
        return (struct download){0};
    return downloader_fetch(&finder->downloader, what, build_id);
}
