/* Joins the segments and NT_FILE into one sorted, disjoint list of mappings. */
#include "base/heap.h"
#include "base/limits.h"
#include "core/reader.h"

static const char deleted_suffix[] = " (deleted)";

struct mapping_list {
    struct mapping *items;
    size_t count;
};

static int by_start(const void *left, const void *right)
{
    const struct mapping *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->dumped != b->dumped)
        return a->dumped > b->dumped ? -1 : 1;
    return (a->core_offset > b->core_offset) - (a->core_offset < b->core_offset);
}

static void cut_front(struct mapping *mapping, uint64_t new_start)
{
    uint64_t cut = new_start - mapping->start;
    mapping->start = new_start;
    mapping->core_offset += smaller_of(cut, mapping->dumped);
    mapping->dumped -= smaller_of(cut, mapping->dumped);
    if (mapping->path)
        mapping->file_offset += cut;
}

/* Where two overlap, the one that starts lower keeps the overlap. */
static void make_sorted_and_disjoint(struct mapping_list *list)
{
    size_t ordered = 1;
    while (ordered < list->count && list->items[ordered - 1].end <= list->items[ordered].start)
        ordered++;
    if (ordered >= list->count)
        return;

    qsort(list->items, list->count, sizeof *list->items, by_start);
    size_t kept = 0;
    uint64_t covered = 0;
    for (size_t i = 0; i < list->count; i++) {
        struct mapping mapping = list->items[i];
        if (mapping.end <= covered)
            continue;
        if (mapping.start < covered)
            cut_front(&mapping, covered);
        covered = mapping.end;
        list->items[kept++] = mapping;
    }
    list->count = kept;
}

static bool strip_deleted(char *path, size_t length)
{
    size_t suffix = sizeof deleted_suffix - 1;
    if (length <= suffix || memcmp(path + length - suffix, deleted_suffix, suffix) != 0)
        return false;
    path[length - suffix] = '\0';
    return true;
}

/* NT_FILE: a count and a page size, then a start, an end and a page for each, then the paths. */
static struct mapping_list read_file_note(struct core *core)
{
    struct core_reader *reader = core->reader;
    size_t word = core->word_size;
    struct cursor ranges =
        core_cursor(core, (struct bytes){reader->file_note, reader->file_note_size});
    uint64_t count = cursor_uint(&ranges, word);
    uint64_t page_size = cursor_uint(&ranges, word);
    if (count == 0 || count > LIMIT_SEGMENTS || count > cursor_left(&ranges) / (3 * word))
        return (struct mapping_list){0};

    struct cursor paths = ranges;
    cursor_skip(&paths, count * 3 * word);
    struct mapping_list files = {heap_resize(NULL, (size_t)count, sizeof(struct mapping)), 0};
    for (uint64_t i = 0; i < count; i++) {
        struct mapping file = {0};
        file.start = cursor_uint(&ranges, word);
        file.end = cursor_uint(&ranges, word);
        file.file_offset = cursor_uint(&ranges, word) * page_size;
        size_t path_at = paths.offset;
        file.path = cursor_string(&paths);
        if (!file.path)
            break;
        file.deleted =
            strip_deleted((char *)reader->file_note + path_at, paths.offset - path_at - 1);
        if (file.start < file.end && *file.path)
            files.items[files.count++] = file;
    }
    return files;
}

static void name_after(struct mapping *mapping, const struct mapping *file)
{
    mapping->path = file->path;
    mapping->deleted = file->deleted;
    mapping->file_offset = file->file_offset;
}

/* The kernel's files each cover exactly one segment. False if these do not. */
static bool name_in_place(struct mapping_list segments, struct mapping_list files)
{
    size_t at = 0;
    for (size_t i = 0; i < files.count; i++) {
        const struct mapping *file = &files.items[i];
        while (at < segments.count && segments.items[at].start < file->start)
            at++;
        if (at == segments.count || segments.items[at].start != file->start ||
            segments.items[at].end != file->end)
            return false;
        name_after(&segments.items[at], file);
    }
    return true;
}

/* Removes and returns the part of the list's first mapping that lies below `end`. */
static struct mapping take_front(struct mapping_list *list, uint64_t end)
{
    struct mapping front = list->items[0];
    if (end >= front.end) {
        list->items++;
        list->count--;
        return front;
    }
    cut_front(&list->items[0], end);
    front.end = end;
    front.dumped = smaller_of(front.dumped, end - front.start);
    return front;
}

/* A debugger leaves out the segments that it does not dump, so a file may cover none, or part. */
static struct mapping_list merge(struct mapping_list segments, struct mapping_list files,
                                 struct arena *arena)
{
    struct mapping_list merged = {0};
    while (segments.count || files.count) {
        uint64_t segment_start = segments.count ? segments.items->start : UINT64_MAX;
        uint64_t file_start = files.count ? files.items->start : UINT64_MAX;
        struct mapping *next = ARENA_PUSH(arena, merged.items, merged.count);
        if (!files.count || segment_start < file_start) {
            *next = take_front(&segments, file_start);
        } else if (!segments.count || file_start < segment_start) {
            *next = take_front(&files, segment_start);
        } else {
            uint64_t end = smaller_of(segments.items->end, files.items->end);
            struct mapping file = take_front(&files, end);
            *next = take_front(&segments, end);
            name_after(next, &file);
        }
    }
    return merged;
}

void mappings_finish(struct core *core)
{
    struct mapping_list segments = {core->mappings, core->mapping_count};
    make_sorted_and_disjoint(&segments);
    struct mapping_list files = read_file_note(core);
    make_sorted_and_disjoint(&files);
    if (!name_in_place(segments, files))
        segments = merge(segments, files, core->reader->arena);
    core->has_file_note = files.count > 0;
    core->mappings = segments.items;
    core->mapping_count = segments.count;
    free(files.items);
}
