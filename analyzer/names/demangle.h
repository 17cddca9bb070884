/* Readable names for C++ and Rust symbols. */
#ifndef COREWISE_NAMES_DEMANGLE_H
#define COREWISE_NAMES_DEMANGLE_H

#include "base/arena.h"

/* Without return type, parameters, symbol version or clone suffix. Never NULL. */
const char *demangle_symbol(const char *symbol, struct arena *arena);
/* A type's name as std::type_info holds it, such as "St13runtime_error". Never NULL. */
const char *demangle_type(const char *name, struct arena *arena);
/* Whether one of those could not read the template arguments, and gave <...> for them. */
bool name_is_outline(const char *name);

#endif
