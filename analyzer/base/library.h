/* Loads a shared library on first use, so that runs which do not need it do not pay for it. */
#ifndef COREWISE_BASE_LIBRARY_H
#define COREWISE_BASE_LIBRARY_H

#include "base/error.h"

struct library_symbol {
    const char *name;
    void (*linked)(void); /* the function itself, in a static program that has it */
};

/* One list of functions gives both the pointers that begin a table, and their symbols:
 *     #define SQLITE(EACH) EACH(sqlite3_step) EACH(sqlite3_reset)
 *     struct sqlite { SQLITE(LIBRARY_POINTER) } table;
 *     library_load("libsqlite3.so.0", LIBRARY_SYMBOLS(SQLITE), &table, err); */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declaration. */
#define LIBRARY_POINTER(function) __typeof__(function) *(function);
#define LIBRARY_SYMBOLS(LIST) ((const struct library_symbol[]){LIST(LIBRARY_SYMBOL){0}})
/* Of a library that a static program does without. */
#define LIBRARY_SYMBOLS_IF_SHARED(LIST) ((const struct library_symbol[]){LIST(LIBRARY_NAME){0}})

#define LIBRARY_NAME(function) {#function, NULL},
#ifdef STATIC_PROGRAM
#define LIBRARY_SYMBOL(function) {LIBRARY_QUOTED(function), (void (*)(void))(function)},
#else
#define LIBRARY_SYMBOL(function) {LIBRARY_QUOTED(function), NULL},
#endif
#define LIBRARY_QUOTED(text) #text /* a header may define a function's name as another */

/* Fills `table`. The library stays loaded. Fails with ERROR_UNSUPPORTED. */
bool library_load(const char *soname, const struct library_symbol *symbols, void *table,
                  struct error *err);

#endif
