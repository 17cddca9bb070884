#include "process/loaded_header.h"

#include "process/module_state.h"

struct bytes loaded_bytes(struct process *process, uint64_t address, uint64_t size)
{
    uint8_t *data = ARENA_ARRAY(process->arena, uint8_t, (size_t)size);
    return (struct bytes){data, dump_read(process->dump, address, data, (size_t)size)};
}

bool loaded_header_suits(const struct dump *dump, const struct elf_header *header)
{
    return header->machine == dump->elf_machine && header->word_size == dump->word_size &&
           header->big_endian == dump->big_endian;
}

bool loaded_header_read(struct process *process, uint64_t address, struct layout *layout,
                        uint64_t *bias)
{
    uint8_t raw[sizeof(Elf64_Ehdr)];
    struct bytes bytes = {raw, dump_read(process->dump, address, raw, sizeof raw)};
    struct elf_header header;
    if (!elf_read_header(bytes, &header) || !loaded_header_suits(process->dump, &header) ||
        (header.type != ET_EXEC && header.type != ET_DYN) ||
        header.segment_count > LIMIT_BINARY_SEGMENTS)
        return false;
    size_t size = header.segment_count * elf_segment_size(header.word_size);
    struct bytes table = loaded_bytes(process, address + header.segments_at, size);
    *layout = elf_read_layout(&header, table, process->arena);
    const struct segment *first = layout_find(layout, PT_LOAD);
    if (table.size < size || !first || page_down(process, first->offset) != 0)
        return false;
    *bias = address - (first->address - first->offset);
    return header.type == ET_DYN || *bias == 0;
}

struct binary_notes loaded_notes(struct process *process, const struct layout *layout,
                                 uint64_t bias)
{
    struct binary_notes notes = {0};
    uint64_t allowance = LIMIT_BINARY_NOTES_SIZE;
    for (size_t i = 0; i < layout->count; i++) {
        const struct segment *segment = &layout->segments[i];
        if (segment->type != PT_NOTE)
            continue;
        uint64_t size = smaller_of(segment->file_size, allowance);
        allowance -= size;
        elf_read_notes(loaded_bytes(process, live_address(process, bias, segment->address), size),
                       layout->header.big_endian, segment->alignment, &notes);
    }
    return notes;
}

struct bytes loaded_dynamic(struct process *process, const struct layout *layout, uint64_t bias)
{
    const struct segment *segment = layout_find(layout, PT_DYNAMIC);
    if (!segment)
        return (struct bytes){0};
    return loaded_bytes(process, live_address(process, bias, segment->address),
                        smaller_of(segment->file_size, LIMIT_DYNAMIC_SIZE));
}
