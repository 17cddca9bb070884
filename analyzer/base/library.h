/* Loads a shared library on first use, so that runs which do not need it do not pay for it. */
#ifndef COREWISE_BASE_LIBRARY_H
#define COREWISE_BASE_LIBRARY_H

#include <stddef.h>

#include "base/error.h"

struct library_symbol {
    const char *name;
    size_t offset; /* of its pointer in the caller's table */
};

/* A table is a struct of function pointers, each named after its function:
 *     struct api { LIBRARY_POINTER(sqlite3_step); };
 *     const struct library_symbol symbols[] = {LIBRARY_SYMBOL(struct api, sqlite3_step)}; */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declaration. */
#define LIBRARY_POINTER(function) __typeof__(function) *(function)
#define LIBRARY_SYMBOL(table, function)                                                            \
    {                                                                                              \
#function, offsetof(table, function)                                                       \
    }

/* Fills `table`. The library stays loaded. Fails with ERROR_UNSUPPORTED. */
bool library_load(const char *soname, const struct library_symbol *symbols, size_t count,
                  void *table, struct error *err);

#endif
