/* The table of functions, lines and frame sizes that Go's runtime needs, and stripping therefore
 * leaves. For Go 1.18 and later. Addresses are the file's own. */
#ifndef COREWISE_BINARY_SYMTAB_GO_H
#define COREWISE_BINARY_SYMTAB_GO_H

#include "binary/image.h"

struct go_function {
    const char *name;
    uint64_t start, size;
    int32_t frame_size; /* how far it has moved the stack pointer at the address; -1 if unknown */
};

struct go_position {
    const char *function;
    const char *path;
    uint32_t line;
};

bool go_function_at(struct image *image, uint64_t address, struct go_function *function);
/* The inlined calls at `address`, innermost first, and then the function. Returns how many it
 * stored: none unless it has them all. */
size_t go_positions_at(struct image *image, uint64_t address, struct go_position *positions,
                       size_t capacity);
/* The release that built it, such as "go1.22.3"; or NULL. */
const char *go_version(struct image *image);

#endif
