/* Loads a shared library on first use, so that runs which do not need it do not pay for it. */
#ifndef COREWISE_BASE_LIBRARY_H
#define COREWISE_BASE_LIBRARY_H

#include <stddef.h>

#include "base/error.h"

struct library_symbol {
    const char *name;
    size_t offset;        /* of its pointer in the caller's table */
    void (*linked)(void); /* the function itself, in a static program that has it */
};

/* A table is a struct of function pointers, each named after its function:
 *     struct api { LIBRARY_POINTER(sqlite3_step); };
 *     const struct library_symbol symbols[] = {LIBRARY_SYMBOL(struct api, sqlite3_step)}; */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declaration. */
#define LIBRARY_POINTER(function) __typeof__(function) *(function)
#ifdef STATIC_PROGRAM
#define LIBRARY_LINKED(function) (void (*)(void))(function)
#else
#define LIBRARY_LINKED(function) NULL
#endif
/* clang-format off */
#define LIBRARY_SYMBOL(table, function) {#function, offsetof(table, function), LIBRARY_LINKED(function)}
/* Of a library that a static program does without. */
#define LIBRARY_SYMBOL_IF_SHARED(table, function) {#function, offsetof(table, function), NULL}
/* clang-format on */

/* Fills `table`. The library stays loaded. Fails with ERROR_UNSUPPORTED. */
bool library_load(const char *soname, const struct library_symbol *symbols, size_t count,
                  void *table, struct error *err);

#endif
