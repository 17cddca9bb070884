/* Names without the parts that change from one build of a program to the next. */
#ifndef COREWISE_NAMES_STABLE_H
#define COREWISE_NAMES_STABLE_H

#include "base/arena.h"

/* Without template arguments, parameters, ABI tags, anonymous namespaces and clone suffixes, and
 * with every compiler's spelling of a lambda or a closure as "{lambda}". */
const char *stable_function_name(const char *function, struct arena *arena);

/* Without a version or a build's hash: libssl.so.3 and libssl-3.0.so are both libssl.so. */
const char *stable_module_name(const char *module, struct arena *arena);

#endif
