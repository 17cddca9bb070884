/* Names the stubs of a procedure linkage table, which have no symbols, as in "puts@plt". */
#ifndef COREWISE_BINARY_SYMTAB_PLT_H
#define COREWISE_BINARY_SYMTAB_PLT_H

#include "arch/arch.h"
#include "binary/symtab/table.h"

struct plt_stub {
    const char *name;
    uint64_t address, size;
    uint64_t slot; /* of the global offset table, which it jumps through */
};

bool plt_stub_at(struct image *image, const struct arch *arch, const struct symbol_table *exported,
                 uint64_t address, struct plt_stub *stub);

/* The symbol whose address the loader puts in that slot of the global offset table, or NULL. */
const char *plt_slot_name(struct image *image, const struct symbol_table *exported, uint64_t slot);

/* The section of stubs that holds one of the file's own addresses, or NULL. */
const struct section *plt_section_at(struct image *image, uint64_t address);

#endif
