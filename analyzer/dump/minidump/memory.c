/* A minidump's pieces of memory, its mappings and its modules. */
#include <inttypes.h>
#include <stdio.h>

#include "base/decode.h"
#include "base/strings.h"
#include "dump/minidump/reader.h"

enum { PIECE_SIZE = 16, MODULE_SIZE = 108, MODULE_NAME_AT = 20, MODULE_ID_AT = 76 };

void minidump_add_piece(struct minidump *file, uint64_t start, uint64_t size, uint64_t offset)
{
    const uint64_t stored = file->dump->reader->store.size,
                   there = smaller_of(size, stored - smaller_of(offset, stored));
    uint64_t end;
    file->dump->truncated |= there < size;
    if (size && offset && checked_add(start, size, &end))
        *ARENA_PUSH(file->arena, file->pieces.items, file->pieces.count) =
            (struct mapping){start, end, .dumped = there, .core_offset = offset};
}

static void read_pieces(struct minidump *file)
{
    for (struct cursor list = minidump_list(file, MINIDUMP_MEMORY, PIECE_SIZE);
         cursor_left(&list);) {
        const uint64_t start = cursor_uint(&list, 8), size = cursor_uint(&list, 4);
        minidump_add_piece(file, start, size, cursor_uint(&list, 4));
    }
    struct cursor list = minidump_stream(file, MINIDUMP_MEMORY_64, NULL);
    uint64_t count = cursor_uint(&list, 8);
    for (uint64_t offset = cursor_uint(&list, 8); count-- && cursor_left(&list) >= PIECE_SIZE;) {
        const uint64_t start = cursor_uint(&list, 8), size = cursor_uint(&list, 8);
        minidump_add_piece(file, start, size, offset);
        offset += size;
    }
    mappings_make_disjoint(&file->pieces);
    file->dump->reader->pieces = file->pieces;
}

static const char *name_at(struct minidump *file, uint64_t offset)
{
    const struct bytes name = minidump_counted(file, offset);
    uint8_t *marked = ARENA_ARRAY(file->arena, uint8_t, name.size + 2);
    store_uint(marked, 2, 0xfeff, false);
    if (name.size)
        memcpy(marked + 2, name.data, name.size);
    return decode_text((struct bytes){marked, name.size + 2}, DECODE_AS_SAVED, file->arena);
}

static void read_modules(struct minidump *file)
{
    struct dump *dump = file->dump;
    struct listed_module *modules = NULL;
    for (struct cursor list = minidump_list(file, MINIDUMP_MODULES, MODULE_SIZE);
         cursor_left(&list) && dump->module_count <= LIMIT_MODULES;) {
        struct cursor entry = cursor_over(cursor_bytes(&list, MODULE_SIZE), false);
        struct listed_module module = {.start = cursor_uint(&entry, 8)};
        if (!checked_add(module.start, larger_of(cursor_uint(&entry, 4), 1), &module.end))
            continue;
        module.path = name_at(file, cursor_uint_at(entry, MODULE_NAME_AT, 4));
        cursor_seek(&entry, MODULE_ID_AT);
        struct cursor id = minidump_located(file, &entry);
        if (bytes_start_with(cursor_bytes(&id, 4), "LEpB", 4) &&
            cursor_left(&id) <= LIMIT_BUILD_ID_SIZE)
            module.build_id = cursor_bytes(&id, cursor_left(&id));
        if (string_starts_with(module.path, "linux-gate.so") ||
            string_starts_with(module.path, "linux-vdso") ||
            string_starts_with(module.path, "[vdso]"))
            dump->start.vdso = module.start;
        else
            *ARENA_PUSH(file->arena, modules, dump->module_count) = module;
    }
    dump->modules = modules;
}

/* A copy of /proc/PID/maps. */
static struct mapping_list read_maps(struct minidump *file)
{
    struct mapping_list list = {0};
    char *text = minidump_text(file, MINIDUMP_MAPS);
    for (char *line; (line = strsep(&text, "\n")) && text;) {
        struct mapping mapping = {.permits_known = true};
        char permits[5] = "";
        int path_at = 0;
        /* NOLINTNEXTLINE(cert-err34-c): a number that is too large only makes a useless mapping. */
        sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %n", &mapping.start,
               &mapping.end, permits, &mapping.file_offset, &path_at);
        if (!path_at || mapping.start >= mapping.end)
            continue;
        mapping.permits = (permits[0] == 'r' ? PERMIT_READ : 0U) |
                          (permits[1] == 'w' ? PERMIT_WRITE : 0U) |
                          (permits[2] == 'x' ? PERMIT_EXECUTE : 0U);
        char *path = line + path_at;
        mapping.deleted = mapping_strip_deleted(path, strlen(path));
        mapping.path = *path && *path != '[' ? path : NULL;
        *ARENA_PUSH(file->arena, list.items, list.count) = mapping;
    }
    return list;
}

/* With no list of mappings, only the stacks are known. The others are scraps. */
static struct mapping_list stacks_as_mappings(const struct minidump *file)
{
    enum { OVERFLOW_REACH = 1 << 20 };
    const struct dump *dump = file->dump;
    struct mapping_list list = {0};
    for (size_t i = 0; i < dump->thread_count; i++) {
        uint64_t sp;
        if (!registers_get(&dump->threads[i].registers, dump->arch->sp_register, &sp))
            continue;
        const struct mapping *piece = mapping_list_from(file->pieces, sp);
        if (piece && piece->start - smaller_of(sp, piece->start) < OVERFLOW_REACH)
            *ARENA_PUSH(file->arena, list.items, list.count) =
                (struct mapping){piece->start & -dump->page_size, piece->end,
                                 PERMIT_READ | PERMIT_WRITE, .permits_known = true};
    }
    if (dump->start.vdso && dump->start.vdso < UINT64_MAX - 2 * dump->page_size)
        *ARENA_PUSH(file->arena, list.items, list.count) =
            (struct mapping){dump->start.vdso, dump->start.vdso + 2 * dump->page_size,
                             PERMIT_READ | PERMIT_EXECUTE, .permits_known = true};
    return list;
}

void minidump_read_memory(struct minidump *file)
{
    struct dump *dump = file->dump;
    read_pieces(file);
    read_modules(file);
    struct mapping_list mappings = read_maps(file);
    dump->holds.file_names = dump->holds.all_code = dump->holds.exact_mappings =
        mappings.count && !dump->truncated;
    dump->holds.few_mappings = !dump->holds.file_names;
    if (!mappings.count)
        mappings = stacks_as_mappings(file);
    mappings_make_disjoint(&mappings);
    for (size_t i = 0; i < mappings.count; i++) {
        struct mapping *mapping = &mappings.items[i];
        const struct mapping *piece = mapping_list_from(file->pieces, mapping->start);
        if (piece && piece->start <= mapping->start)
            mapping->dumped = smaller_of(piece->end, mapping->end) - mapping->start;
    }
    dump_set_mappings(dump, mappings);
}
