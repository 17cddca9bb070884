/* Reduces a C++ mangling that libiberty cannot read to one that it can. */
#ifndef COREWISE_NAMES_OUTLINE_H
#define COREWISE_NAMES_OUTLINE_H

#include "base/arena.h"

/* The mangling of the qualified name alone, with "..." for template arguments and for whatever
 * cannot be read. Takes a symbol, with its _Z, or a class's name. NULL if it holds no name. */
const char *outline_of_mangling(const char *mangled, struct arena *arena);

#endif
