#include "archive/wanted.h"

#include "base/strings.h"
#include "binary/image.h"
#include "dump/dump.h"

void wanted_add(struct wanted *wanted, const char *key)
{
    if (key && !map_get_named(&wanted->keys, key))
        map_put_named(&wanted->keys, arena_string(wanted->arena, key), wanted, wanted->arena);
}

const char *wanted_id_in(struct bytes head, bool *has_more, struct arena *arena)
{
    struct elf_header header;
    *has_more = false;
    if (!elf_read_header(head, &header))
        return NULL;
    const struct layout layout =
        elf_read_layout(&header, bytes_from(head, header.segments_at), arena);
    struct binary_notes notes = {0};
    *has_more = layout.count < header.segment_count;
    for (size_t i = 0; i < layout.count; i++) {
        const struct segment *segment = &layout.segments[i];
        if (segment->type != PT_NOTE)
            continue;
        const struct bytes bytes = bytes_slice(head, segment->offset, segment->file_size);
        *has_more |= bytes.size < segment->file_size;
        elf_read_notes(bytes, header.big_endian, segment->alignment, &notes);
    }
    return arena_hex(arena, notes.build_id);
}

void wanted_add_dump(struct wanted *wanted, const struct dump *dump)
{
    SCOPED(arena_close) struct arena *arena = arena_open();
    for (size_t i = 0; i < dump->module_count; i++) {
        wanted_add(wanted, path_basename(dump->modules[i].path));
        wanted_add(wanted, arena_hex(arena, dump->modules[i].build_id));
    }
    for (size_t i = 0; i < dump->mapping_count; i++, arena_reset(arena)) {
        const struct mapping *mapping = &dump->mappings[i];
        uint8_t head[SOURCE_HEAD_SIZE];
        bool has_more;
        if (!mapping->path || mapping->file_offset)
            continue;
        wanted_add(wanted, path_basename(mapping->path));
        wanted_add(wanted, wanted_id_in((struct bytes){head, dump_read(dump, mapping->start, head,
                                                                       sizeof head)},
                                        &has_more, arena));
    }
}
