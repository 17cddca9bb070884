/* Takes one split unit out of a file that libdw 0.188 cannot read it from: a .dwp package, a .dwo
 * file with zstd sections or type units, or an object that kept its .dwo sections. */
#ifndef COREWISE_BINARY_DWARF_PACKAGE_H
#define COREWISE_BINARY_DWARF_PACKAGE_H

#include "binary/image.h"

struct split_identity {
    uint64_t id;
    unsigned version;
    size_t offset_size;
};

/* Whether it is a package whose index has that unit. */
bool debug_package_lists(struct image *holder, uint64_t unit_id);

/* The descriptor of a plain .dwo file in memory, which the caller closes; -1 if `holder` surely
 * lacks the unit. What it unpacks stays on `holder` for the next unit. */
int debug_package_extract(struct image *holder, const struct split_identity *unit);

#endif
