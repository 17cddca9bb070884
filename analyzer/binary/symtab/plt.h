/* Names the stubs of a procedure linkage table, which have no symbols, as in "puts@plt". */
#ifndef COREWISE_BINARY_SYMTAB_PLT_H
#define COREWISE_BINARY_SYMTAB_PLT_H

#include "binary/symtab/table.h"
#include "process/symtab.h"

/* Both `address` and the symbol's are the file's own; its `plt_slot` is a live one. */
bool plt_stub_at(struct module *module, const struct symbol_table *exported, uint64_t address,
                 struct symbol *symbol);

/* The section of stubs that holds one of the file's own addresses, or NULL. */
const struct section *plt_section_at(struct image *image, uint64_t address);

#endif
