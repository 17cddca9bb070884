/* The program's types, read from DWARF as far as they are asked about. A type lives as long as its
 * module's image, and no function here gives NULL for one unless it says so. */
#ifndef COREWISE_VALUES_TYPE_H
#define COREWISE_VALUES_TYPE_H

#include <elfutils/libdw.h>

#include "process/process.h"

enum type_kind {
    KIND_VOID, /* also what could not be read */
    KIND_BOOL,
    KIND_INTEGER,
    KIND_CHARACTER,
    KIND_ENUM,
    KIND_FLOAT,
    KIND_COMPLEX,
    KIND_POINTER,
    KIND_REFERENCE,
    KIND_MEMBER_POINTER,
    KIND_ARRAY,
    KIND_STRUCT, /* or class */
    KIND_UNION,
    KIND_FUNCTION,
};

/* Typedefs and qualifiers are seen through: they show only in type_name(). */
struct type {
    enum type_kind kind;
    uint64_t size;  /* 0 when unknown, as for an open-ended array */
    uint64_t count; /* of an array's elements; one of several dimensions is an array of arrays */
    bool is_signed; /* of a number */
    bool is_incomplete;       /* only declared here: see type_defined() */
    const char *tag;          /* its own name, without scope, such as "vector<int>"; may be NULL */
    const struct type *plain; /* itself, without aliases; one for each DWARF entry */

    /* For values/ alone. */
    Dwarf_Die entry; /* `addr` is NULL for a type that we made */
    Dwarf_Die bound; /* the dimension of an array, whose count may be a variable's */
    struct type_store *store;
    struct type_details *details;
};

struct type_member {
    const char *name; /* NULL for a base class, or an anonymous struct or union */
    const struct type *type;
    uint64_t offset;
    unsigned bit_offset, bit_size; /* of a bit-field, from `offset`, in the target's bit order */
    bool is_base;
    bool is_virtual;    /* a base, whose offset the vtable holds, `offset` bytes below its start */
    bool is_artificial; /* such as the vtable pointer */

    /* A Rust enum has a discriminant and variants, of which it holds one: see object_variant(). */
    bool is_discriminant, is_variant;
    bool has_selector; /* if not, it is the variant for every other value */
    uint64_t selector;
};

struct enumerator {
    const char *name;
    uint64_t value;
};

/* What a pointer or reference points to, or an array holds, or a function returns. */
const struct type *type_target(const struct type *type);
/* Of a struct or union, bases first; without static ones. */
const struct type_member *type_members(const struct type *type, size_t *count);
const struct enumerator *type_enumerators(const struct type *type, size_t *count);
/* A template's type argument, counted from 0; or NULL. */
const struct type *type_argument(const struct type *type, size_t index);
uint64_t type_alignment(const struct type *type);
/* As the source would declare it: "const struct order *", "std::vector<int>". */
const char *type_name(const struct type *type);

/* The definition of a type that is only declared, from whichever unit of `module` has it; or else
 * `type`. The first call may read every unit, so the default report does without. */
const struct type *type_defined(struct module *module, const struct type *type);
/* A struct, class, union, enum, typedef or basic type, such as "shop::Order"; or NULL. */
const struct type *type_named(struct module *module, const char *name);

const struct type *type_pointer_to(const struct type *type);
const struct type *type_array_of(const struct type *element, uint64_t count, struct arena *arena);
/* One that the program need not have, such as a register's. It lives as long as the process. */
const struct type *type_basic(struct process *process, enum type_kind kind, uint64_t size,
                              bool is_signed, const char *name);

/* The type that an entry of the module's DWARF is, and the one that it has. */
const struct type *type_at(struct module *module, Dwarf_Die *entry);
const struct type *type_of(struct module *module, Dwarf_Die *entry);

static inline bool type_is_pointer(const struct type *type)
{
    return type->kind == KIND_POINTER || type->kind == KIND_REFERENCE;
}

static inline bool type_is_integral(const struct type *type)
{
    return type->kind >= KIND_BOOL && type->kind <= KIND_ENUM;
}

static inline bool type_is_record(const struct type *type)
{
    return type->kind == KIND_STRUCT || type->kind == KIND_UNION;
}

#endif
