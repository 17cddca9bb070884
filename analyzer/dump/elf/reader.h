/* What the parts of the reader of ELF cores share. */
#ifndef COREWISE_DUMP_ELF_READER_H
#define COREWISE_DUMP_ELF_READER_H

#include "dump/format.h"

struct extent {
    uint64_t offset, size;
};

enum elf_writer { WRITER_UNKNOWN, WRITER_KERNEL, WRITER_DEBUGGER, WRITER_QEMU };

struct elf_core {
    struct dump *dump;

    /* From the headers. */
    uint64_t expected_size;
    bool has_all_headers;
    bool has_sections;
    struct extent *notes;
    size_t note_segment_count;

    /* From the notes. */
    enum elf_writer writer;
    const char *foreign_system; /* NULL for Linux */
    struct bytes auxv;
    uint8_t *file_note;
    size_t file_note_size;

    bool by_systemd;
};

/* The ELF header and the program headers. Leaves the mappings in the file's order. */
bool headers_read(struct elf_core *core, struct error *err);
bool notes_read(struct elf_core *core, struct error *err);
/* Sorts the mappings, makes them disjoint and adds what NT_FILE says. */
void mappings_finish(struct elf_core *core);
/* Gives each part a mapping of its own, with its path or, if it has none, its permits. */
void mappings_overlay(struct dump *dump, struct mapping_list parts);
/* Turns the guard regions that can be found into mappings that allow no access. */
void guards_restore(struct elf_core *core);
/* Takes what systemd or apport recorded beside the core. */
void origin_read(struct elf_core *core);
/* Adds the gaps of a core that is cut short or whose packing is damaged. */
void truncation_note(struct elf_core *core);
/* One line on how much is missing and why. */
const char *truncation_describe(const struct elf_core *core);

#endif
