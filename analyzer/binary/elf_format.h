/* The records of an ELF binary, decoded from untrusted bytes in a file or in a core's memory. */
#ifndef COREWISE_BINARY_ELF_FORMAT_H
#define COREWISE_BINARY_ELF_FORMAT_H

#include <elf.h>

#include "base/arena.h"
#include "base/cursor.h"
#include "base/limits.h"

struct elf_header {
    size_t word_size;
    bool big_endian;
    uint16_t type, machine;
    uint32_t flags;
    uint64_t entry;
    uint64_t segments_at, sections_at;
    size_t segment_count, section_count;
    size_t section_names; /* the index of their string table */
};

struct segment {
    uint32_t type, flags;
    uint64_t address, memory_size;
    uint64_t offset, file_size;
    uint64_t alignment;
};

struct section_header {
    uint32_t name, type;
    uint64_t flags, address, offset, size;
    uint32_t link;
};

struct relocation {
    uint64_t offset, symbol, type;
    uint64_t addend; /* 0 where the table has none */
};

/* What a binary's notes say about it; borrowed from them. */
struct binary_notes {
    struct bytes build_id;
    struct bytes package;   /* JSON */
    bool has_long_build_id; /* past LIMIT_BUILD_ID_SIZE, and so not in `build_id` */
};

/* A binary's headers, which say how it lies in memory. */
struct layout {
    struct elf_header header;
    const struct segment *segments;
    size_t count;
};

size_t elf_header_size(size_t word_size);
size_t elf_segment_size(size_t word_size);
size_t elf_section_size(size_t word_size);

bool elf_read_header(struct bytes bytes, struct elf_header *header);
/* Its sizes are not checked. */
struct segment elf_read_segment(struct cursor *cursor, size_t word);

/* Decodes as many program headers as `table` holds whole. */
struct layout elf_read_layout(const struct elf_header *header, struct bytes table,
                              struct arena *arena);
/* All zeros past the end of `table`. */
struct section_header elf_read_section(const struct elf_header *header, struct bytes table,
                                       size_t index);
/* Fills in what `found` still lacks. */
void elf_read_notes(struct bytes notes, bool big_endian, uint64_t alignment,
                    struct binary_notes *found);
/* The next one of a table. False at its end. */
bool elf_read_relocation(struct cursor *table, size_t word, bool has_addends,
                         struct relocation *relocation);

/* The value of a dynamic section's first entry with that tag, or 0. */
uint64_t elf_dynamic_value(const struct elf_header *header, struct bytes dynamic, uint64_t tag);

/* The first segment of that type, or NULL. */
const struct segment *layout_find(const struct layout *layout, uint32_t type);
/* The loaded segment that holds one of the file's own addresses, or NULL. */
const struct segment *layout_load_at(const struct layout *layout, uint64_t address);
/* From the first loaded page to the last loaded byte. False if nothing is loaded. */
bool layout_extent(const struct layout *layout, uint64_t page_size, uint64_t *start, uint64_t *end);

#endif
