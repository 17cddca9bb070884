/* One ELF symbol table, read in place. Addresses here are the file's own. */
#ifndef COREWISE_BINARY_SYMTAB_TABLE_H
#define COREWISE_BINARY_SYMTAB_TABLE_H

#include "binary/image.h"

struct symbol_table {
    struct bytes entries, names;
    struct bytes versions, gnu_hash; /* of a dynamic table; may be empty */
    size_t count;
    bool wide, big_endian;

    /* What turns a symbol's value into an address. */
    const struct section *placed; /* the sections of a relocatable object; or NULL */
    size_t placed_count;
    const struct section *descriptors; /* ppc64's .opd; or NULL */
    uint64_t mode_bits;                /* in a function's value, but not part of its address */

    struct page_chains *chains;
};

struct table_symbol {
    uint64_t address, size;
    uint32_t index, name_at;
    uint16_t section;
    uint8_t type, binding;
};

/* Both leave `table` empty when the image has no such table. */
void symbol_table_static(struct image *image, struct symbol_table *table);
/* `bias` undoes what the loader did to the dynamic section of an image taken from memory. */
void symbol_table_dynamic(struct image *image, uint64_t bias, struct symbol_table *table);

/* `index` is less than the count. */
struct table_symbol symbol_table_entry(const struct symbol_table *table, size_t index);
/* "" when it has none. */
const char *symbol_table_name(const struct symbol_table *table, const struct table_symbol *symbol);
/* Whether it is a version that is kept only for old programs. */
bool symbol_table_is_obsolete(const struct symbol_table *table, const struct table_symbol *symbol);

/* Calls `each` for every symbol of code or data that either covers `address` or is unsized and
 * does not lie above it. */
void symbol_table_visit(struct symbol_table *table, uint64_t address, struct arena *arena,
                        void (*each)(void *data, const struct symbol_table *table,
                                     const struct table_symbol *symbol),
                        void *data);
/* Whether a sized symbol begins in [from, up_to]. */
bool symbol_table_has_sized_in(const struct symbol_table *table, uint64_t from, uint64_t up_to);
/* The definition of `name`, in whichever version. */
bool symbol_table_find(const struct symbol_table *table, const char *name,
                       struct table_symbol *symbol);

#endif
