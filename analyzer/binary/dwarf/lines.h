/* A unit's line table.
 *
 * libdw's reader builds and sorts every row, mixes in the rows of functions that the linker
 * discarded, and hides the checksums of the files. This one keeps a few points to resume from. */
#ifndef COREWISE_BINARY_DWARF_LINES_H
#define COREWISE_BINARY_DWARF_LINES_H

#include "binary/dwarf/info.h"

enum { MD5_SIZE = 16 };

struct source_file {
    const char *path;   /* valid UTF-8 */
    const uint8_t *md5; /* of its contents when it was compiled; or NULL */
};

struct source_position {
    const struct source_file *file; /* NULL when unknown */
    uint32_t line, column;          /* 0 when unknown */
};

struct source_position lines_position(struct debug_unit *unit, uint64_t address);
/* By the number that DW_AT_call_file gives; or NULL. */
const struct source_file *lines_file(struct debug_unit *unit, uint64_t number);
/* Where the function that spans [start, end) has set up its frame; `end` if the table cannot say.
 */
uint64_t lines_prologue_end(struct debug_unit *unit, uint64_t start, uint64_t end);

#endif
