/* Questions about DWARF entries: their names, their types and what encloses them. */
#ifndef COREWISE_BINARY_DWARF_ENTRIES_H
#define COREWISE_BINARY_DWARF_ENTRIES_H

#include "binary/dwarf/info.h"

/* Visits each child of `parent` as `child`, a Dwarf_Die. */
#define FOR_EACH_CHILD(parent, child)                                                              \
    for (Dwarf_Die child, *at_##child = dwarf_child(parent, &(child)) == 0 ? &(child) : NULL;      \
         at_##child; at_##child = entry_next(&(child)) ? &(child) : NULL)

/* Moves on to the next sibling. */
bool entry_next(Dwarf_Die *entry);

/* These see through an abstract origin and a specification. */
Dwarf_Attribute *entry_attribute(Dwarf_Die *entry, unsigned name, Dwarf_Attribute *attribute);
const char *entry_string(Dwarf_Die *entry, unsigned name);
const char *entry_name(Dwarf_Die *entry);
bool entry_flag(Dwarf_Die *entry, unsigned name);
bool entry_number(Dwarf_Die *entry, unsigned name, uint64_t *number);
/* `type` may be `entry`. False for void. */
bool entry_declared_type(Dwarf_Die *entry, Dwarf_Die *type);

/* The forms of a fixed size hold only its bits: its type says whether they are signed. */
bool entry_constant(Dwarf_Attribute *attribute, uint64_t *constant);

/* The entry that this one's own attribute refers to. `target` may be `entry`. */
bool entry_follow(Dwarf_Die *entry, unsigned name, Dwarf_Die *target);
/* The entry that this is a concrete copy of, or else itself. */
Dwarf_Die entry_origin(Dwarf_Die *entry);
bool entry_is_record(int tag);
/* A typedef or a qualifier. */
bool entry_is_alias(int tag);
/* Whether it is of a language without scopes in its names. */
bool entry_is_c(Dwarf_Die *entry);

/* Its linkage name; or else, as for most C functions, its plain name. */
const char *entry_symbol_name(Dwarf_Die *entry);
/* As demangle_symbol() would give it, in the unit's arena; NULL if it has no name. */
const char *entry_function_name(struct debug_unit *unit, Dwarf_Die *function);
/* Of a type or a variable, with its namespaces and classes; NULL if it has no name. */
const char *entry_qualified_name(Dwarf_Die *entry, struct arena *arena);

#endif
