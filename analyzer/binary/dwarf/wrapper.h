/* Shows libdw just the sections that we choose, wherever they lie in memory.
 *
 * Given a real file, libdw inflates every section at once (37 ms for the C library), cannot read
 * zstd, and opens whatever path a dwz link names, even a FIFO. */
#ifndef COREWISE_BINARY_DWARF_WRAPPER_H
#define COREWISE_BINARY_DWARF_WRAPPER_H

#include <elfutils/libdw.h>

#include "binary/image.h"

struct wrapped_section {
    const char *name;
    struct bytes bytes; /* borrowed; an empty one is left out */
    uint64_t address;   /* of one that is loaded */
};

struct debug_wrapper {
    Dwarf *dwarf; /* NULL if libdw refused the sections */
    Elf *elf;
    uint8_t *headers;
};

/* The CPU, word size and byte order are those of `like`. */
void debug_wrapper_open(struct debug_wrapper *wrapper, const struct image *like,
                        const struct wrapped_section *sections, size_t count);
/* It may be {0}. */
void debug_wrapper_close(struct debug_wrapper *wrapper);

/* The descriptor of a nameless file in memory that holds copies of the sections; or -1. */
int debug_wrapper_file(const struct image *like, const struct wrapped_section *sections,
                       size_t count);

#endif
