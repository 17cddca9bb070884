/* Split DWARF: joins a skeleton unit to its .dwo file. */
#ifndef COREWISE_BINARY_DWARF_SPLIT_H
#define COREWISE_BINARY_DWARF_SPLIT_H

#include "binary/dwarf/info.h"

/* Whether it is a skeleton. If so, gives its split unit's ID and the recorded path, or NULL. */
bool debug_split_wanted(struct debug_unit *unit, uint64_t *id, const char **path);
/* If `candidate` holds that unit, sets `root` and `split_path`. It may be closed afterwards. */
bool debug_split_join(struct debug_unit *unit, struct image *candidate);

#endif
