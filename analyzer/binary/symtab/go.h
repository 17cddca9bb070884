/* The table of functions and lines that Go's runtime needs, and stripping therefore leaves. */
#ifndef COREWISE_BINARY_SYMTAB_GO_H
#define COREWISE_BINARY_SYMTAB_GO_H

#include "binary/image.h"

struct go_function {
    const char *name;
    uint64_t start, size;
    const char *path; /* NULL when unknown, as it is inside an inlined call */
    uint32_t line;
};

/* For Go 1.18 and later. Addresses are the file's own. */
bool go_function_at(struct image *image, uint64_t address, struct go_function *function);

#endif
