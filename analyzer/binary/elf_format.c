#include "binary/elf_format.h"

#include "base/cursor.h"
#include "base/limits.h"

/* "Package Metadata for Core Files", from systemd. */
#define NOTE_PACKAGE UINT32_C(0xcafe1a7e)

size_t elf_header_size(size_t word_size)
{
    return word_size == 8 ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
}

size_t elf_segment_size(size_t word_size)
{
    return word_size == 8 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
}

size_t elf_section_size(size_t word_size)
{
    return word_size == 8 ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
}

bool elf_read_header(struct bytes bytes, struct elf_header *header)
{
    if (bytes.size < EI_NIDENT || !bytes_start_with(bytes, ELFMAG, SELFMAG))
        return false;
    uint8_t class = bytes.data[EI_CLASS];
    uint8_t order = bytes.data[EI_DATA];
    if ((class != ELFCLASS32 && class != ELFCLASS64) ||
        (order != ELFDATA2LSB && order != ELFDATA2MSB))
        return false;
    size_t word = class == ELFCLASS64 ? 8 : 4;
    *header = (struct elf_header){.word_size = word, .big_endian = order == ELFDATA2MSB};
    struct cursor cursor = cursor_over(bytes, header->big_endian);
    cursor_skip(&cursor, EI_NIDENT);
    header->type = (uint16_t)cursor_uint(&cursor, 2);
    header->machine = (uint16_t)cursor_uint(&cursor, 2);
    cursor_skip(&cursor, 4); /* e_version */
    header->entry = cursor_uint(&cursor, word);
    header->segments_at = cursor_uint(&cursor, word);
    header->sections_at = cursor_uint(&cursor, word);
    header->flags = (uint32_t)cursor_uint(&cursor, 4);
    cursor_skip(&cursor, 2); /* e_ehsize */
    bool segments_fit = cursor_uint(&cursor, 2) == elf_segment_size(word);
    header->segment_count = (size_t)cursor_uint(&cursor, 2);
    bool sections_fit = cursor_uint(&cursor, 2) == elf_section_size(word);
    header->section_count = (size_t)cursor_uint(&cursor, 2);
    header->section_names = (size_t)cursor_uint(&cursor, 2);
    if (!segments_fit)
        header->segment_count = 0;
    if (!sections_fit)
        header->sections_at = 0;
    return !cursor.failed;
}

struct segment elf_read_segment(struct cursor *cursor, size_t word)
{
    struct segment segment = {.type = (uint32_t)cursor_uint(cursor, 4)};
    if (word == 8)
        segment.flags = (uint32_t)cursor_uint(cursor, 4);
    segment.offset = cursor_uint(cursor, word);
    segment.address = cursor_uint(cursor, word);
    cursor_skip(cursor, word); /* p_paddr */
    segment.file_size = cursor_uint(cursor, word);
    segment.memory_size = cursor_uint(cursor, word);
    if (word == 4)
        segment.flags = (uint32_t)cursor_uint(cursor, 4);
    segment.alignment = cursor_uint(cursor, word);
    return segment;
}

struct layout elf_read_layout(const struct elf_header *header, struct bytes table,
                              struct arena *arena)
{
    size_t count = table.size / elf_segment_size(header->word_size);
    count = (size_t)smaller_of(count, LIMIT_BINARY_SEGMENTS);
    struct segment *segments = ARENA_ARRAY(arena, struct segment, count);
    struct cursor cursor = cursor_over(table, header->big_endian);
    for (struct segment *segment = segments; segment < segments + count; segment++) {
        uint64_t end;
        *segment = elf_read_segment(&cursor, header->word_size);
        if (!checked_add(segment->address, segment->memory_size, &end) ||
            !checked_add(segment->offset, segment->file_size, &end))
            *segment = (struct segment){.type = PT_NULL};
    }
    return (struct layout){*header, segments, count};
}

struct section_header elf_read_section(const struct elf_header *header, struct bytes table,
                                       size_t index)
{
    size_t word = header->word_size;
    size_t size = elf_section_size(word);
    struct cursor cursor =
        cursor_over(bytes_slice(table, (uint64_t)index * size, size), header->big_endian);
    struct section_header section;
    section.name = (uint32_t)cursor_uint(&cursor, 4);
    section.type = (uint32_t)cursor_uint(&cursor, 4);
    section.flags = cursor_uint(&cursor, word);
    section.address = cursor_uint(&cursor, word);
    section.offset = cursor_uint(&cursor, word);
    section.size = cursor_uint(&cursor, word);
    section.link = (uint32_t)cursor_uint(&cursor, 4);
    return section;
}

static bool is_owner(struct bytes name, const char *owner)
{
    return bytes_equal(name, (struct bytes){(const uint8_t *)owner, strlen(owner) + 1});
}

void elf_read_notes(struct bytes notes, bool big_endian, uint64_t alignment,
                    struct binary_notes *found)
{
    size_t mask = alignment == 8 ? 7 : 3;
    notes.size = (size_t)smaller_of(notes.size, LIMIT_BINARY_NOTES_SIZE);
    struct cursor cursor = cursor_over(notes, big_endian);
    while (cursor_left(&cursor)) {
        uint64_t name_size = cursor_uint(&cursor, 4);
        uint64_t size = cursor_uint(&cursor, 4);
        uint64_t type = cursor_uint(&cursor, 4);
        struct bytes name = cursor_bytes(&cursor, name_size);
        cursor_skip(&cursor, -cursor.offset & mask);
        struct bytes content = cursor_bytes(&cursor, size);
        cursor_skip(&cursor, -cursor.offset & mask);
        bool is_build_id = type == NT_GNU_BUILD_ID && is_owner(name, "GNU");
        if (is_build_id && content.size > LIMIT_BUILD_ID_SIZE)
            found->has_long_build_id = true;
        else if (is_build_id && !found->build_id.size)
            found->build_id = content;
        if (type == NOTE_PACKAGE && is_owner(name, "FDO") && !found->package.size)
            found->package = content;
    }
}

bool elf_read_relocation(struct cursor *table, size_t word, bool has_addends,
                         struct relocation *relocation)
{
    relocation->offset = cursor_uint(table, word);
    uint64_t info = cursor_uint(table, word);
    relocation->symbol = word == 8 ? ELF64_R_SYM(info) : ELF32_R_SYM(info);
    relocation->type = word == 8 ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info);
    relocation->addend = cursor_uint(table, has_addends ? word : 0);
    return !table->failed;
}

uint64_t elf_dynamic_value(const struct elf_header *header, struct bytes dynamic, uint64_t tag)
{
    struct cursor cursor = cursor_over(dynamic, header->big_endian);
    for (uint64_t found; (found = cursor_uint(&cursor, header->word_size)) != DT_NULL;) {
        uint64_t value = cursor_uint(&cursor, header->word_size);
        if (found == tag)
            return value;
    }
    return 0;
}

const struct segment *layout_find(const struct layout *layout, uint32_t type)
{
    for (size_t i = 0; i < layout->count; i++)
        if (layout->segments[i].type == type)
            return &layout->segments[i];
    return NULL;
}

const struct segment *layout_load_at(const struct layout *layout, uint64_t address)
{
    for (size_t i = 0; i < layout->count; i++) {
        const struct segment *segment = &layout->segments[i];
        if (segment->type == PT_LOAD && address - segment->address < segment->memory_size)
            return segment;
    }
    return NULL;
}

bool layout_extent(const struct layout *layout, uint64_t page_size, uint64_t *start, uint64_t *end)
{
    *start = UINT64_MAX;
    *end = 0;
    for (size_t i = 0; i < layout->count; i++) {
        const struct segment *segment = &layout->segments[i];
        if (segment->type != PT_LOAD || !segment->memory_size)
            continue;
        *start = smaller_of(*start, segment->address & ~(page_size - 1));
        *end = larger_of(*end, segment->address + segment->memory_size);
    }
    return *start < *end;
}
