/* Builds ELF cores byte by byte, for shapes that no crash on the test machine would give. */
#ifndef COREWISE_TESTS_SYNTHETIC_CORE_H
#define COREWISE_TESTS_SYNTHETIC_CORE_H

#include "base/text.h"
#include "dump/dump.h"

struct synthetic_segment {
    uint64_t start, size;
    unsigned permits;
    struct bytes contents; /* borrowed; may be shorter than `size` */
};

struct synthetic_file {
    uint64_t start, end, page;
    const char *path;
};

/* Start from the first three members, and free it with synthetic_free(). */
struct synthetic_core {
    uint16_t elf_machine;
    size_t word_size;
    bool big_endian;
    uint8_t os_abi;
    struct text notes;
    struct synthetic_segment *segments;
    size_t segment_count;
};

void synthetic_free(struct synthetic_core *dump);
SCOPED_VALUE(synthetic_free, struct synthetic_core)

void synthetic_note(struct synthetic_core *dump, const char *owner, uint32_t type,
                    struct bytes contents);
/* A note of whole words. */
void synthetic_words(struct synthetic_core *dump, const char *owner, uint32_t type,
                     const uint64_t *words, size_t count);
/* `words` is pr_reg, in the kernel's order. */
void synthetic_thread(struct synthetic_core *dump, int tid, int signal, const uint64_t *words,
                      size_t count);
void synthetic_siginfo(struct synthetic_core *dump, int signal, int code, uint64_t address);
void synthetic_files(struct synthetic_core *dump, uint64_t page_size,
                     const struct synthetic_file *files, size_t count);
void synthetic_segment(struct synthetic_core *dump, struct synthetic_segment segment);

/* Appends the whole file, laid out as the kernel would. */
void synthetic_write(const struct synthetic_core *dump, struct text *out);

/* Bytes in memory, opened as an input. It must not move. */
struct opened_core {
    char path[32];
    int file;
    struct source source;
    struct arena *arena;
    const struct dump *dump; /* NULL if they were refused */
    struct error error;
};

/* Only creates the file and its path. */
void opened_core_create(struct opened_core *opened, struct bytes bytes);
const struct dump *opened_core_open(struct opened_core *opened, struct bytes bytes);
const struct dump *opened_core_synthesise(struct opened_core *opened,
                                          const struct synthetic_core *dump);
void opened_core_close(struct opened_core *opened);
SCOPED_VALUE(opened_core_close, struct opened_core)

#endif
