/* What the files that read types share. */
#ifndef COREWISE_VALUES_TYPE_STORE_H
#define COREWISE_VALUES_TYPE_STORE_H

#include "values/type.h"

struct type_store {
    struct arena *arena;
    size_t word_size;
    bool big_endian;
    struct map types; /* by the address of the entry */
    const struct type *nothing;
    int depth; /* of type_alignment() */
};

/* What is worked out on first use. */
struct type_details {
    const char *name;
    const struct type *target, *pointer, *definition;
    uint64_t alignment;
    bool has_children;
    struct type_member *members;
    size_t member_count;
    struct enumerator *enumerators;
    size_t enumerator_count;
    const struct type **arguments;
    size_t argument_count;
};

/* The type that `entry` has. */
const struct type *type_store_follow(struct type_store *store, Dwarf_Die *entry);

#endif
