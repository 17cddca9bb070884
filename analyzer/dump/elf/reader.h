/* What the parts of the core reader share. Nothing outside dump/ includes this. */
#ifndef COREWISE_DUMP_ELF_READER_H
#define COREWISE_DUMP_ELF_READER_H

#include "dump/dump.h"
#include "dump/packing/store.h"

struct extent {
    uint64_t offset, size;
};

struct mapping_list {
    struct mapping *items;
    size_t count;
};

struct dump_reader {
    struct store store;
    struct arena *arena;

    /* From the headers. */
    uint64_t expected_size;
    bool has_all_headers;
    bool has_sections;
    struct extent *notes;
    size_t note_segment_count;

    /* From the notes. */
    const char *foreign_system; /* NULL for Linux */
    struct bytes auxv;
    uint8_t *file_note;
    size_t file_note_size;

    bool by_systemd;

    /* Where a signed return address has its signature: as a note says, or else as we infer. */
    uint64_t signature_bits, possible_signature_bits;
    size_t last_mapping; /* where the last search ended; the next often ends there too */
};

static inline struct cursor core_cursor(const struct dump *dump, struct bytes bytes)
{
    return cursor_over(bytes, dump->big_endian);
}

void core_add_gap(struct dump *dump, const char *code, const char *format, ...) PRINTF_LIKE(3, 4);

/* The ELF header and the program headers. Leaves the mappings in the file's order. */
bool headers_read(struct dump *dump, struct error *err);
bool notes_read(struct dump *dump, struct error *err);
/* Sorts the mappings, makes them disjoint and adds what NT_FILE says. */
void mappings_finish(struct dump *dump);
/* Gives each part a mapping of its own, with its path or, if it has none, its permits. */
void mappings_overlay(struct dump *dump, struct mapping_list parts);
/* Turns the guard regions that can be found into mappings that allow no access. */
void guards_restore(struct dump *dump);
/* Takes what systemd or apport recorded beside the core. */
void origin_read(struct dump *dump);
/* Adds the gaps of a core that is cut short or whose packing is damaged. */
void truncation_note(struct dump *dump);
/* One line on how much is missing and why. */
const char *truncation_describe(const struct dump *dump);

#endif
