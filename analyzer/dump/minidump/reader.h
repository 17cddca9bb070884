/* What the parts of the minidump reader share. The layouts are Microsoft's minidumpapiset.h, with
 * the additions of Breakpad's minidump_format.h and Crashpad's minidump_extensions.h. */
#ifndef COREWISE_DUMP_MINIDUMP_READER_H
#define COREWISE_DUMP_MINIDUMP_READER_H

#include "dump/format.h"

enum { DIRECTORY_ENTRY_SIZE = 12 };

enum stream_type {
    MINIDUMP_THREADS = 3,
    MINIDUMP_MODULES = 4,
    MINIDUMP_MEMORY = 5,
    MINIDUMP_EXCEPTION = 6,
    MINIDUMP_SYSTEM = 7,
    MINIDUMP_MEMORY_64 = 9,
    MINIDUMP_MISCELLANY = 15,
    MINIDUMP_CRASHPAD = 0x43500001,
    MINIDUMP_STATUS = 0x47670004,
    MINIDUMP_COMMAND_LINE = 0x47670006,
    MINIDUMP_AUXV = 0x47670008,
    MINIDUMP_MAPS = 0x47670009,
};

struct minidump {
    struct dump *dump;
    struct arena *arena;
    struct bytes directory;
    uint64_t allowance;         /* of bytes to be read, since parts may overlap */
    struct mapping_list pieces; /* of memory */
};

/* What is missing of it marks the dump as truncated. */
struct cursor minidump_part(struct minidump *file, uint64_t offset, uint64_t size);
/* The part whose size and offset come next. */
struct cursor minidump_located(struct minidump *file, struct cursor *location);
/* The next stream of that type from `*index` on, which may be NULL; empty if there is none. */
struct cursor minidump_stream(struct minidump *file, enum stream_type type, size_t *index);
/* A stream that is a count and then entries; the result holds just those. */
struct cursor minidump_list(struct minidump *file, enum stream_type type, size_t entry_size);
/* The bytes at `offset` that have their length in front. */
struct bytes minidump_counted(struct minidump *file, uint64_t offset);
char *minidump_text(struct minidump *file, enum stream_type type);

/* The threads, with their stacks, and the signal. */
void minidump_read_threads(struct minidump *file);
void minidump_add_piece(struct minidump *file, uint64_t start, uint64_t size, uint64_t offset);
/* The memory, the mappings and the modules. */
void minidump_read_memory(struct minidump *file);
void minidump_read_annotations(struct minidump *file);

#endif
