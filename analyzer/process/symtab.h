/* ELF symbols, from a binary, its debug file or its MiniDebugInfo. Addresses are live ones. */
#ifndef COREWISE_PROCESS_SYMTAB_H
#define COREWISE_PROCESS_SYMTAB_H

#include "process/process.h"

struct symbol {
    const char *name; /* lives as long as the module's image */
    uint64_t address;
    uint64_t size; /* 0 for an unsized one */
    bool is_function;
    uint64_t plt_slot; /* for a PLT stub, the GOT slot that it jumps through; otherwise 0 */
};

/* The symbol that really covers `address`, code or data; never merely the nearest. */
bool symtab_at(struct module *module, uint64_t address, struct symbol *symbol);
const char *symtab_name_at(struct module *module, uint64_t address); /* "" for none */
/* Likewise, in whichever module holds the address. */
bool process_symbol_at(struct process *process, uint64_t address, struct symbol *symbol);
/* The symbol that a slot of the global offset table is bound to, or NULL. */
const char *symtab_slot_name(struct module *module, uint64_t slot);
bool symtab_is_in_plt(struct module *module, uint64_t address);
/* The symbol called `name` among those that begin at `address`. */
bool symtab_alias(struct module *module, uint64_t address, const char *name, struct symbol *symbol);
/* A symbol that this module defines. For a thread-local one, `address` is its offset. */
bool symtab_named(struct module *module, const char *name, struct symbol *symbol);
/* The same among its dynamic symbols alone, which needs no debug file. */
bool symtab_exported(struct module *module, const char *name, struct symbol *symbol);
bool symtab_exports(struct module *module, const char *name);

#endif
