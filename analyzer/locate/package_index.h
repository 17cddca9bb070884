/* The packages and archives under --search. One is opened only if it may hold what is asked for. */
#ifndef COREWISE_LOCATE_PACKAGE_INDEX_H
#define COREWISE_LOCATE_PACKAGE_INDEX_H

#include "locate/packages.h"

/* Start from {packages, arena}. */
struct package_index {
    struct packages *packages;
    struct arena *arena;
    struct string_list paths;
    const char **contents;       /* of each: its binaries' names and build IDs, between slashes */
    const struct error *failure; /* of the first that could not be read whole */
};

/* Adds to `found` the members that have this name or build ID. */
void package_index_find(struct package_index *index, const char *key, struct string_list *found,
                        struct arena *arena);

#endif
