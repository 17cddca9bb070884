/* The types, variables and enumerators that a module declares outside its functions, by name. Units
 * are read only until the name is found. */
#ifndef COREWISE_VALUES_NAME_INDEX_H
#define COREWISE_VALUES_NAME_INDEX_H

#include "binary/dwarf/info.h"
#include "process/process.h"

enum name_kind { NAME_RECORD, NAME_OTHER_TYPE, NAME_VARIABLE, NAME_ENUMERATOR };

struct name_query {
    enum name_kind kind;
    const char *name;        /* with as many of its scopes as the asker knows */
    struct debug_unit *home; /* whose own declaration is preferred; may be NULL */
    const char *function;    /* whose namespaces and classes are searched first; may be NULL */
    bool only_home;
};

struct indexed_name {
    Dwarf_Die entry; /* for an enumerator, its type */
    struct debug_unit *unit;
};

/* TRUTH_UNKNOWN when several different things have the name. */
enum truth name_index_find(struct module *module, const struct name_query *query,
                           struct indexed_name *found);
/* Adds the names of that kind which have been read so far. */
void name_index_list(struct module *module, enum name_kind kind, struct string_list *names,
                     struct arena *arena);

#endif
