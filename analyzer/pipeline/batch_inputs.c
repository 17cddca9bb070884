#include "pipeline/batch_inputs.h"

#include <dirent.h>
#include <elf.h>
#include <errno.h>
#include <stdlib.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/map.h"
#include "base/sorted.h"
#include "dump/dump.h"
#include "pipeline/saved.h"

struct search {
    struct batch *batch;
    struct arena *arena;
    struct batch_inputs inputs;
    struct map seen; /* keys of files, and IDs of folders */
    /* Folders are walked in this order, which puts one that is reached through a symbolic link
     * after its real path. */
    struct string_list folders;
};

void batch_add_error(struct batch *batch, const char *path, const struct error *err,
                     struct arena *arena)
{
    *ARENA_PUSH(arena, batch->errors, batch->error_count) =
        (struct input_error){path, err->kind, arena_string(arena, err->message)};
}

static void add_errno(struct search *search, const char *path)
{
    struct error err;
    error_from_errno(&err, ERROR_UNREADABLE, path);
    batch_add_error(search->batch, path, &err, search->arena);
}

static const char *folder_id(const struct stat *status, struct arena *arena)
{
    return arena_format(arena, "%jx:%jx", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
}

/* Links and copies stay separate inputs: only another spelling of the same path is dropped. */
static const char *key_of(const char *path, struct arena *arena)
{
    struct stat status;
    if (stat(path_folder(path, arena), &status) != 0)
        return path;
    return path_join(folder_id(&status, arena), path_basename(path), arena);
}

static void add_file(struct search *search, struct batch_input input)
{
    if (map_mark_named(&search->seen, input.key, search->arena))
        *ARENA_PUSH(search->arena, search->inputs.items, search->inputs.count) = input;
}

enum entry_kind { ENTRY_FILE, ENTRY_FOLDER, ENTRY_LINKED_FOLDER, ENTRY_OTHER };

static enum entry_kind kind_of(DIR *folder, const struct dirent *entry)
{
    if (entry->d_type == DT_REG)
        return ENTRY_FILE;
    struct stat status;
    if (fstatat(dirfd(folder), entry->d_name, &status, 0) != 0)
        return ENTRY_FILE; /* whoever opens it says why it cannot be */
    if (S_ISDIR(status.st_mode))
        return entry->d_type == DT_LNK ? ENTRY_LINKED_FOLDER : ENTRY_FOLDER;
    return S_ISREG(status.st_mode) ? ENTRY_FILE : ENTRY_OTHER;
}

/* Adds a folder's files, and lists its subfolders: the real ones, and those behind links. */
static void read_folder(struct search *search, const char *path, struct string_list *real,
                        struct string_list *linked)
{
    struct arena *arena = search->arena;
    SCOPED(closedir) DIR *folder = opendir(path);
    struct stat status;
    if (!folder || fstat(dirfd(folder), &status) != 0) {
        add_errno(search, path);
        return;
    }
    const char *id = folder_id(&status, arena);
    if (!map_mark_named(&search->seen, id, search->arena))
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (string_equal(entry->d_name, ".") || string_equal(entry->d_name, ".."))
            continue;
        const char *child = path_join(path, entry->d_name, arena);
        enum entry_kind kind = kind_of(folder, entry);
        if (kind == ENTRY_FILE)
            add_file(search, (struct batch_input){.path = child,
                                                  .key = path_join(id, entry->d_name, arena)});
        else if (kind == ENTRY_OTHER)
            string_list_add(&search->batch->skipped, child, arena);
        else
            string_list_add(kind == ENTRY_FOLDER ? real : linked, child, arena);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by LIMIT_FOLDER_DEPTH. */
static void walk_folder(struct search *search, const char *path, unsigned depth)
{
    if (depth > LIMIT_FOLDER_DEPTH) {
        struct error err;
        error_set(&err, ERROR_LIMIT, "%s: more than %d folders deep (LIMIT_FOLDER_DEPTH)", path,
                  LIMIT_FOLDER_DEPTH);
        batch_add_error(search->batch, path, &err, search->arena);
        return;
    }
    struct string_list real = {0};
    struct string_list linked = {0};
    read_folder(search, path, &real, &linked);
    string_list_sort_unique(&real);
    string_list_sort_unique(&linked);
    string_list_add_all(&search->folders, linked, search->arena);
    for (size_t i = 0; i < real.count; i++)
        walk_folder(search, real.items[i], depth + 1);
}

static void add_named(struct search *search, const char *path)
{
    struct stat status;
    if (string_equal(path, "-"))
        add_file(search, (struct batch_input){.path = path, .named = true, .key = path});
    else if (stat(path, &status) != 0)
        add_errno(search, path);
    else if (S_ISDIR(status.st_mode))
        string_list_add(&search->folders, path, search->arena);
    else
        add_file(search, (struct batch_input){
                             .path = path, .named = true, .key = key_of(path, search->arena)});
}

/* Space around a path is a slip of the editor, unless a file really has that name. */
static const char *path_on_line(const char *line, struct arena *arena)
{
    const char *start = line + strspn(line, " \t");
    size_t length = strlen(start);
    while (length && (start[length - 1] == ' ' || start[length - 1] == '\t'))
        length--;
    struct stat status;
    if (length == strlen(line) || stat(line, &status) == 0)
        return line;
    return arena_substring(arena, start, length);
}

static void read_list(struct search *search, const char *list, struct string_list *paths)
{
    struct error err;
    const char *file = string_equal(list, "-") ? "/dev/stdin" : list;
    char *text = file_read_text(file, NAMED(LIMIT_TEXT_SIZE), search->arena, &err);
    if (!text) {
        batch_add_error(search->batch, list, &err, search->arena);
        return;
    }
    for (const char *line; (line = strsep(&text, "\n"));) {
        const char *path = path_on_line(line, search->arena);
        if (*path)
            string_list_add(paths, path, search->arena);
    }
}

static bool is_core(const char *path)
{
    SCOPED(file_close) const int fd = file_open_regular(path, NULL);
    uint8_t start[SOURCE_HEAD_SIZE];
    struct bytes head = {start, fd < 0 ? 0 : file_read_at(fd, 0, start, sizeof start)};
    if (head.size <= EI_NIDENT || !bytes_start_with(head, ELFMAG, SELFMAG))
        return dump_recognises(head);
    const struct cursor header = cursor_over(head, start[EI_DATA] == ELFDATA2MSB);
    return cursor_uint_at(header, EI_NIDENT, sizeof(Elf32_Half)) == ET_CORE;
}

static bool is_log_of_input(const struct search *search, const struct batch_input *input)
{
    static const char suffix[] = ".log";
    if (!string_ends_with(input->path, suffix))
        return false;
    struct arena *arena = search->arena;
    const char *key = arena_substring(arena, input->key, strlen(input->key) - strlen(suffix));
    const char *core = arena_substring(arena, input->path, strlen(input->path) - strlen(suffix));
    return map_get_named(&search->seen, key) && is_core(core) && !is_core(input->path);
}

static bool holds_reports(const char *path)
{
    struct error ignored;
    SCOPED(source_close) struct source source;
    SCOPED(arena_close) struct arena *arena = arena_open();
    return source_open(&source, path, &ignored) && saved_starts_with_report(&source, arena);
}

static struct string_list keys_of(struct string_list paths, struct arena *arena)
{
    struct string_list keys = {0};
    for (size_t i = 0; i < paths.count; i++)
        string_list_add(&keys, key_of(paths.items[i], arena), arena);
    return keys;
}

static bool drop_companions(struct search *search, const struct batch_sources *sources,
                            struct error *err)
{
    struct string_list own_files = keys_of(sources->own_files, search->arena);
    struct string_list own_shards = keys_of(sources->own_shards, search->arena);
    struct batch_inputs *inputs = &search->inputs;
    size_t kept = 0;
    for (size_t i = 0; i < inputs->count; i++) {
        struct batch_input *input = &inputs->items[i];
        input->is_own_shard = string_list_has(own_shards, input->key);
        bool is_own = string_list_has(own_files, input->key);
        if (is_own && (input->named || holds_reports(input->path)))
            return error_set(err, ERROR_USAGE, "writing %s would overwrite an input", input->path);
        if (!is_own && !is_log_of_input(search, input))
            inputs->items[kept++] = *input;
        else if (!input->named)
            string_list_add(&search->batch->skipped, input->path, search->arena);
    }
    inputs->count = kept;
    return true;
}

bool batch_inputs_find(const struct batch_sources *sources, struct batch *batch,
                       struct arena *arena, struct batch_inputs *inputs, struct error *err)
{
    const struct string_list operands = sources->operands;
    struct search search = {.batch = batch, .arena = arena};
    struct string_list paths = {0};
    for (size_t i = 0; i < operands.count; i++) {
        const char *operand = operands.items[i];
        if (operand[0] == '@' && operand[1])
            read_list(&search, operand + 1, &paths);
        else
            string_list_add(&paths, operand, arena);
    }
    string_list_sort_unique(&paths);
    for (size_t i = 0; i < paths.count; i++)
        add_named(&search, paths.items[i]);
    for (size_t i = 0; i < search.folders.count; i++)
        walk_folder(&search, search.folders.items[i], 0);

    if (!drop_companions(&search, sources, err))
        return false;
    SORT(search.inputs.items, search.inputs.count, by_first_string);
    *inputs = search.inputs;
    return true;
}
