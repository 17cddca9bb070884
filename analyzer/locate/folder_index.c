#include "locate/folder_index.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "base/map.h"
#include "locate/id_memo.h"
#include "locate/package_index.h"

struct folder_index {
    struct arena *arena;
    struct string_list folders;
    struct string_list files;
    struct map by_name, by_id;
    struct package_index given, found; /* archives */
    bool listed, identified;
    struct warning blind_spot;
};

struct folder_index *folder_index_new(struct string_list folders, struct packages *packages,
                                      struct arena *arena)
{
    struct folder_index *index = ARENA_NEW(arena, struct folder_index);
    *index = (struct folder_index){
        .arena = arena, .folders = folders, .given = {packages, arena}, .found = {packages, arena}};
    return index;
}

static void note_limit(struct folder_index *index, const char *limit)
{
    index->blind_spot = (struct warning){
        "limit",
        .message = arena_format(index->arena, "the search for files was cut short (%s)", limit)};
}

/* Every ext4 volume has a lost+found that only root can read. */
static void note_failure(struct folder_index *index, const char *path)
{
    if (!index->blind_spot.code && image_is_unreadable(errno) &&
        !string_ends_with(path, "/lost+found"))
        index->blind_spot =
            (struct warning){"search-incomplete",
                             .message = arena_format(index->arena, "--search could not read %s: %s",
                                                     path, strerror(errno))};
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
        if (kind_is_named_as_archive(files.items[i]))
            string_list_add(&index->found.paths, files.items[i], index->arena);
        string_list_add(&index->files, files.items[i], index->arena);
        string_lists_add(&index->by_name, path_basename(files.items[i]), files.items[i],
                         index->arena);
    }
    for (size_t i = 0; i < folders.count; i++)
        list_folder(index, folders.items[i], depth + 1);
}

static void list_files(struct folder_index *index)
{
    for (size_t i = 0; !index->listed && i < index->folders.count; i++) {
        if (id_memo_stamp(index->folders.items[i]))
            string_list_add(&index->given.paths, index->folders.items[i], index->arena);
        else
            list_folder(index, index->folders.items[i], 0);
    }
    index->listed = true;
}

struct warning folder_index_blind_spot(const struct folder_index *index)
{
    if (index->blind_spot.code || !index->found.failure)
        return index->blind_spot;
    return (struct warning){"search-incomplete", .message = index->found.failure->message};
}

bool folder_index_check(const struct folder_index *index, struct error *err)
{
    if (index->given.failure)
        *err = *index->given.failure;
    return !index->given.failure;
}

static void add_filed(struct folder_index *index, const struct map *map, const char *key,
                      struct string_list *found, struct arena *arena)
{
    string_list_add_all(found, string_lists_get(map, key), arena);
    package_index_find(&index->given, key, found, arena);
    package_index_find(&index->found, key, found, arena);
}

void folder_index_named(struct folder_index *index, const char *name, struct string_list *found,
                        struct arena *arena)
{
    list_files(index);
    add_filed(index, &index->by_name, name, found, arena);
}

/* "" for a file that has none, and NULL for one that cannot be read. */
static const char *id_of(struct folder_index *index, const char *path)
{
    SCOPED(image_close) struct image *image = image_open(path);
    if (!image && image_is_unreadable(errno)) {
        note_failure(index, path);
        return NULL;
    }
    const char *id = image ? arena_hex(index->arena, image->notes.build_id) : NULL;
    return id ? id : "";
}

static void identify_files(struct folder_index *index)
{
    struct id_memo memo = {0};
    id_memo_load(&memo, "search", index->folders, index->arena);
    for (size_t i = 0; i < index->files.count; i++) {
        const char *path = index->files.items[i];
        const uint64_t stamp = id_memo_stamp(path);
        const char *id = stamp ? map_get(&memo.known, stamp) : NULL;
        id = id ? id : id_of(index, path);
        if (id && stamp)
            id_memo_note(&memo, stamp, id);
        if (id && *id)
            string_lists_add(&index->by_id, id, path, index->arena);
    }
    id_memo_close(&memo);
}

void folder_index_with_id(struct folder_index *index, const char *hex_build_id,
                          struct string_list *found, struct arena *arena)
{
    list_files(index);
    if (!index->identified && index->files.count)
        identify_files(index);
    index->identified = true;
    add_filed(index, &index->by_id, hex_build_id, found, arena);
}
