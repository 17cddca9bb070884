/* Names without the parts that change from one build of a program to the next. */
#ifndef COREWISE_NAMES_STABLE_H
#define COREWISE_NAMES_STABLE_H

#include "base/arena.h"

/* Without template arguments, parameters, ABI tags, anonymous namespaces and clone suffixes, and
 * with every compiler's spelling of a lambda or a closure as "{lambda}". */
const char *stable_function_name(const char *function, struct arena *arena);

/* gdb prints most of GCC's lambdas as a bare operator(). This gives the stable name of one from
 * its caller's: a template's arguments spell it out, and an ordinary function that calls it from
 * the same file is most likely the one around it. NULL for any other caller. */
const char *stable_lambda_name(const char *caller, bool in_one_file, struct arena *arena);

/* DWARF's name, `declared`, where it has the template arguments that a symbol's outline lacks, and
 * is otherwise the same. `declared` may be NULL. */
const char *fuller_function_name(const char *demangled, const char *declared, struct arena *arena);

/* What follows its last scope: "pay" of "shop::Till::pay". */
const char *unqualified_name(const char *name);

/* Without a version or a build's hash: libssl.so.3 and libssl-3.0.so are both libssl.so. */
const char *stable_module_name(const char *module, struct arena *arena);

#endif
