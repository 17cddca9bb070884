/* The function, inlined calls and blocks that hold an address. */
#ifndef COREWISE_BINARY_DWARF_SCOPES_H
#define COREWISE_BINARY_DWARF_SCOPES_H

#include "binary/dwarf/info.h"

struct scopes {
    Dwarf_Die *entries; /* the subprogram first, the innermost scope last */
    size_t count;       /* 0 where no function covers the address */
    bool is_cut;        /* by LIMIT_DIE_DEPTH */
};

struct scopes scopes_at(struct debug_unit *unit, uint64_t address, struct arena *arena);
/* The range that a function is entered by. */
bool scope_entry_range(Dwarf_Die *function, uint64_t *start, uint64_t *end);

#endif
