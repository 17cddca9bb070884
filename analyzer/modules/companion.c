/* Finds the files that go with a binary: its separate debug file, dwz file and split units. */
#include "base/heap.h"
#include "modules/process.h"

#define DEBUG_ROOT "/usr/lib/debug"

struct quest {
    struct module *module;
    struct finder *finder;
    struct arena *arena;
    bool (*accept)(void *data, struct image *image);
    void *data;
    struct image *found;
};

static bool try_path(struct quest *quest, const char *path)
{
    struct image *image = path ? image_open(path) : NULL;
    if (image && quest->accept(quest->data, image))
        quest->found = image;
    else if (image)
        image_close(image);
    return quest->found != NULL;
}

static bool try_paths(struct quest *quest, struct string_list paths)
{
    for (size_t i = 0; i < paths.count; i++)
        if (try_path(quest, paths.items[i]))
            return true;
    return false;
}

/* A path on the crashed machine. */
static bool try_recorded(struct quest *quest, const char *path)
{
    return path[0] == '/' && try_path(quest, finder_rooted(quest->finder, path, quest->arena));
}

/* A build ID cannot be mistaken, so this machine's folder is worth a look under --sysroot too. */
static bool try_debug_root(struct quest *quest, struct bytes build_id)
{
    const char *hex = arena_hex(quest->arena, build_id);
    if (!hex)
        return false;
    const char *path =
        arena_format(quest->arena, DEBUG_ROOT "/.build-id/%.2s/%s.debug", hex, hex + 2);
    return try_recorded(quest, path) ||
           (finder_options(quest->finder)->sysroot && try_path(quest, path));
}

static bool try_folder(struct quest *quest, const char *folder, const char *name)
{
    struct arena *arena = quest->arena;
    const char *last = path_basename(name);
    return folder &&
           ((name[0] != '/' && last != name && try_path(quest, path_join(folder, name, arena))) ||
            try_path(quest, path_join(folder, last, arena)) ||
            try_path(quest, arena_format(arena, "%s/.debug/%s", folder, last)));
}

static bool try_beside_binary(struct quest *quest, const char *name)
{
    struct arena *arena = quest->arena;
    const char *recorded = quest->module->path;
    const char *file = module_file(quest->module);
    SCOPED(free) char *real = file ? realpath(file, NULL) : NULL;
    if (real && try_folder(quest, path_folder(real, arena), name))
        return true;
    if (!recorded || recorded[0] != '/')
        return false;
    const char *beside = path_join(path_folder(recorded, arena), path_basename(name), arena);
    return try_recorded(quest, arena_format(arena, DEBUG_ROOT "%s", beside)) ||
           try_recorded(quest, beside);
}

static bool try_name(struct quest *quest, const char *name)
{
    return name && *name &&
           (try_recorded(quest, name) || try_beside_binary(quest, name) ||
            try_folder(quest, finder_core_folder(quest->finder), name) ||
            try_paths(quest, finder_by_name(quest->finder, name, quest->arena)));
}

struct image *module_find_debug_file(struct module *module, struct bytes build_id, const char *name,
                                     bool (*accept)(void *data, struct image *image), void *data)
{
    struct process *process = module->process;
    struct quest quest = {module, process->finder, process->arena, accept, data, NULL};
    if (!name && build_id.size)
        name = arena_format(quest.arena, "%s.debug", module->name);
    if (try_debug_root(&quest, build_id) || try_name(&quest, name) ||
        try_paths(&quest, finder_by_build_id(quest.finder, build_id, quest.arena)))
        return quest.found;
    try_path(&quest, finder_download(quest.finder, DOWNLOAD_DEBUG_FILE, build_id, quest.arena));
    return quest.found;
}
