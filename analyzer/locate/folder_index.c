#include "locate/folder_index.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "base/map.h"
#include "locate/id_memo.h"

struct folder_index {
    struct arena *arena;
    struct string_list folders;
    struct string_list files;
    struct map by_name, by_id;
    bool listed, identified;
    struct image_loss blind_spot;
};

struct folder_index *folder_index_new(struct string_list folders, struct arena *arena)
{
    struct folder_index *index = ARENA_NEW(arena, struct folder_index);
    *index = (struct folder_index){.arena = arena, .folders = folders};
    return index;
}

static void file_under(struct map *map, const char *key, const char *path, struct arena *arena)
{
    struct string_list *paths = map_get_named(map, key);
    if (!paths) {
        paths = ARENA_NEW(arena, struct string_list);
        map_put_named(map, key, paths, arena);
    }
    string_list_add(paths, path, arena);
}

static struct string_list filed_under(const struct map *map, const char *key)
{
    const struct string_list *paths = map_get_named(map, key);
    return paths ? *paths : (struct string_list){0};
}

static void note_limit(struct folder_index *index, const char *limit)
{
    index->blind_spot = (struct image_loss){
        "limit", arena_format(index->arena, "the search for files was cut short (%s)", limit)};
}

/* Every ext4 volume has a lost+found that only root can read. */
static void note_failure(struct folder_index *index, const char *path)
{
    if (!index->blind_spot.code && image_is_unreadable(errno) &&
        !string_ends_with(path, "/lost+found"))
        index->blind_spot = (struct image_loss){
            "search-incomplete",
            arena_format(index->arena, "--search could not read %s: %s", path, strerror(errno))};
}

/* A link to a folder is not followed: it could lead in a circle, or to the whole disk. */
static bool is_folder(const struct dirent *entry, const char *path)
{
    struct stat status;
    if (entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_DIR;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by LIMIT_FOLDER_DEPTH. */
static void list_folder(struct folder_index *index, const char *folder, size_t depth)
{
    if (depth > LIMIT_FOLDER_DEPTH) {
        note_limit(index, "LIMIT_FOLDER_DEPTH");
        return;
    }
    DIR *stream = opendir(folder);
    if (!stream) {
        note_failure(index, folder);
        return;
    }
    struct string_list files = {0};
    struct string_list folders = {0};
    for (const struct dirent *entry; (entry = readdir(stream));) {
        if (string_equal(entry->d_name, ".") || string_equal(entry->d_name, ".."))
            continue;
        if (index->files.count + files.count == LIMIT_SEARCHED_FILES) {
            note_limit(index, "LIMIT_SEARCHED_FILES");
            break;
        }
        const char *path = path_join(folder, entry->d_name, index->arena);
        string_list_add(is_folder(entry, path) ? &folders : &files, path, index->arena);
    }
    closedir(stream);
    string_list_sort_unique(&files);
    string_list_sort_unique(&folders);
    for (size_t i = 0; i < files.count; i++) {
        string_list_add(&index->files, files.items[i], index->arena);
        file_under(&index->by_name, path_basename(files.items[i]), files.items[i], index->arena);
    }
    for (size_t i = 0; i < folders.count; i++)
        list_folder(index, folders.items[i], depth + 1);
}

static void list_files(struct folder_index *index)
{
    for (size_t i = 0; !index->listed && i < index->folders.count; i++)
        list_folder(index, index->folders.items[i], 0);
    index->listed = true;
}

struct image_loss folder_index_blind_spot(const struct folder_index *index)
{
    return index->blind_spot;
}

struct string_list folder_index_named(struct folder_index *index, const char *name)
{
    list_files(index);
    return filed_under(&index->by_name, name);
}

/* "" for a file that has none, and NULL for one that cannot be read. */
static const char *id_of(struct folder_index *index, const char *path)
{
    SCOPED(image_close) struct image *image = image_open(path);
    if (!image && image_is_unreadable(errno)) {
        note_failure(index, path);
        return NULL;
    }
    const char *id = image ? arena_hex(index->arena, image_build_id(image)) : NULL;
    return id ? id : "";
}

static void identify_files(struct folder_index *index)
{
    struct id_memo memo = {0};
    id_memo_load(&memo, index->folders, index->arena);
    for (size_t i = 0; i < index->files.count; i++) {
        const char *path = index->files.items[i];
        const uint64_t stamp = id_memo_stamp(path);
        const char *id = stamp ? map_get(&memo.known, stamp) : NULL;
        id = id ? id : id_of(index, path);
        if (id && stamp)
            id_memo_note(&memo, stamp, id);
        if (id && *id)
            file_under(&index->by_id, id, path, index->arena);
    }
    id_memo_close(&memo);
}

struct string_list folder_index_with_id(struct folder_index *index, const char *hex_build_id)
{
    list_files(index);
    if (!index->identified && index->files.count)
        identify_files(index);
    index->identified = true;
    return filed_under(&index->by_id, hex_build_id);
}
