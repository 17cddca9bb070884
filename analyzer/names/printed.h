/* A function's name as a debugger printed it, made into the name that its core would give. */
#ifndef COREWISE_NAMES_PRINTED_H
#define COREWISE_NAMES_PRINTED_H

#include "base/arena.h"

/* Without return type, parameters, version, clone suffix or glibc's __GI_. NULL for each tool's
 * way of saying that it has no name. */
const char *function_as_in_core(const char *printed, struct arena *arena);

/* Whether every bracket that the name opens is closed. */
bool name_is_whole(const char *printed);

#endif
