/* Joins the segments and NT_FILE into one sorted, disjoint list of mappings. */
#include "base/limits.h"
#include "dump/elf/reader.h"

/* NT_FILE: a count and a page size, then a start, an end and a page for each, then the paths. */
struct file_note {
    struct cursor ranges, paths;
    uint64_t left, page_size;
};

static struct file_note open_file_note(struct elf_core *core)
{
    struct dump *dump = core->dump;
    size_t word = dump->word_size;
    struct file_note note = {
        .ranges = dump_cursor(dump, (struct bytes){core->file_note, core->file_note_size})};
    note.left = cursor_uint(&note.ranges, word);
    note.page_size = cursor_uint(&note.ranges, word);
    if (note.left > cursor_left(&note.ranges) / (3 * word))
        note.left = 0;
    if (note.left > LIMIT_SEGMENTS) {
        dump_add_gap(dump, "limit",
                     "the list of mapped files is too long to read (LIMIT_SEGMENTS)");
        note.left = 0;
    }
    note.paths = note.ranges;
    cursor_skip(&note.paths, note.left * 3 * word);
    return note;
}

static bool next_file(struct elf_core *core, struct file_note *note, struct mapping *file)
{
    struct dump *dump = core->dump;
    while (note->left > 0) {
        note->left--;
        size_t path_at = note->paths.offset;
        *file = (struct mapping){.path = cursor_string(&note->paths)};
        if (!file->path)
            break;
        file->start = cursor_uint(&note->ranges, dump->word_size);
        file->end = cursor_uint(&note->ranges, dump->word_size);
        file->file_offset = cursor_uint(&note->ranges, dump->word_size) * note->page_size;
        file->deleted = mapping_strip_deleted((char *)core->file_note + path_at,
                                              note->paths.offset - path_at - 1);
        if (file->start < file->end && *file->path)
            return true;
    }
    return false;
}

static void name_after(struct mapping *mapping, const struct mapping *file)
{
    mapping->path = file->path;
    mapping->deleted = file->deleted;
    mapping->file_offset = file->file_offset;
}

/* Names each segment that a file covers exactly, as all do in the kernel's cores, and returns the
 * other files. */
static struct mapping_list name_in_place(struct elf_core *core, struct mapping_list segments)
{
    struct dump *dump = core->dump;
    struct mapping_list others = {0};
    struct file_note note = open_file_note(core);
    size_t at = 0;
    for (struct mapping file; next_file(core, &note, &file);) {
        dump->holds.file_names = true;
        while (at < segments.count && segments.items[at].start < file.start)
            at++;
        if (at < segments.count && segments.items[at].start == file.start &&
            segments.items[at].end == file.end)
            name_after(&segments.items[at], &file);
        else
            *ARENA_PUSH(dump->reader->arena, others.items, others.count) = file;
    }
    return others;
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
    mapping_cut_front(&list->items[0], end);
    front.end = end;
    front.dumped = smaller_of(front.dumped, end - front.start);
    return front;
}

static void cover(struct mapping *segment, const struct mapping *part)
{
    if (part->path) {
        name_after(segment, part);
        return;
    }
    segment->permits = part->permits;
    if (!part->permits)
        segment->dumped = 0;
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
            cover(next, &file);
        }
    }
    return merged;
}

void mappings_overlay(struct dump *dump, struct mapping_list parts)
{
    if (parts.count == 0)
        return;
    mappings_make_disjoint(&parts);
    struct mapping_list segments = {dump->reader->mappings, dump->mapping_count};
    dump_set_mappings(dump, merge(segments, parts, dump->reader->arena));
}

void mappings_finish(struct elf_core *core)
{
    struct dump *dump = core->dump;
    struct mapping_list segments = {dump->reader->mappings, dump->mapping_count};
    mappings_make_disjoint(&segments);
    dump_set_mappings(dump, segments);
    mappings_overlay(dump, name_in_place(core, segments));
}
