/* A typed value of the crashed process: in memory, in registers, or in pieces. Making one reads
 * nothing, so an object may turn out to be at a bad address when it is read. See variables.h for a
 * frame's, and globals.h for a module's. */
#ifndef COREWISE_VALUES_OBJECT_H
#define COREWISE_VALUES_OBJECT_H

#include "values/type.h"

/* A pointer that the compiler did away with, though it can still say what was pointed to. */
struct implicit_pointer {
    uint64_t offset;
    const struct held_value *held; /* NULL when the target is in memory */
    uint64_t address;              /* of the target; or its offset in `held` */
};

/* A value that has no address, put together from registers, constants and memory. */
struct held_value {
    uint8_t *bytes;
    uint8_t *known; /* a mask of the bits of `bytes`; the others were optimised out */
    size_t size;
    struct implicit_pointer *pointers;
    size_t pointer_count;
};

struct object {
    struct process *process;
    struct module *module; /* whose DWARF has the type; may be NULL */
    const struct type *type;
    const struct held_value *held; /* NULL when it is in memory */
    uint64_t address;              /* or its offset in `held` */
    unsigned bit_offset, bit_size; /* of a bit-field */
    const char *spelling;          /* a variable's name; parts of it have none. May be NULL */
};

enum object_state { OBJECT_READ, OBJECT_OPTIMISED_OUT, OBJECT_NOT_DUMPED, OBJECT_UNMAPPED };

/* With none of its bits known. */
struct held_value *held_value_new(struct process *process, uint64_t size);

struct object object_at(struct module *module, const struct type *type, uint64_t address);
struct object object_of_number(struct process *process, const struct type *type, uint64_t number);
struct object object_optimised_out(struct module *module, const struct type *type);
/* What lies `offset` bytes into it, taken as `type`. */
struct object object_part(const struct object *whole, uint64_t offset, const struct type *type);

enum object_state object_bytes(const struct object *object, void *out, size_t size);
/* The bits of anything of up to 8 bytes, with the sign extended if the type has one. */
enum object_state object_bits(const struct object *object, uint64_t *number);
/* The same for an integer, enumerator or pointer; false for any other, or if it cannot be read. */
bool object_number(const struct object *object, uint64_t *number);

/* `name` is its type's, or NULL. Sixteen bytes may be of either of two formats. */
long double object_decode_float(const struct dump *dump, struct bytes bytes, const char *name);

/* In all of these the result may be stored over the argument. */

/* `member` is one of its type's. False only for a virtual base whose vtable cannot be read. */
bool object_field(const struct object *record, const struct type_member *member,
                  struct object *field);
/* "a" or "a.b.c"; each may be in a base class, or in an anonymous struct or union. */
bool object_member(const struct object *record, const char *path, struct object *field);
bool object_member_number(const struct object *record, const char *path, uint64_t *number);
/* Of an array, or of what a pointer points to. The bounds are not checked. */
bool object_element(const struct object *array, int64_t index, struct object *element);
/* What a pointer or reference points to, as declared; also when it is NULL, or to void. */
bool object_follow(const struct object *pointer, struct object *target);
/* The variant that a Rust enum holds, with its name for a spelling. */
bool object_variant(const struct object *record, struct object *variant);

/* Gives an object of an incomplete type its definition, if there is one: see type_defined(). */
void object_define(struct object *object);
/* The whole object of which this is a base class, by its vtable; false if it has none. */
bool object_most_derived(const struct object *object, struct object *whole);

struct vtable {
    const char *class_name;
    int64_t offset_to_top; /* from the vtable pointer to the start of the whole object */
    struct module *module;
    uint64_t address;
};

/* Whether `address` is what a C++ object's vtable pointer holds. Needs no debug information. */
bool vtable_at(struct process *process, uint64_t address, struct vtable *vtable);
/* Its class, whose module is `vtable->module`; NULL without debug information. */
const struct type *vtable_class(const struct vtable *vtable);

/* The mangled name in a std::type_info, or NULL. */
const char *type_info_name(struct process *process, uint64_t type_info);

#endif
