/* The places where a module's debug files may be. */
#ifndef COREWISE_LOCATE_DEBUG_SEARCH_H
#define COREWISE_LOCATE_DEBUG_SEARCH_H

#include "process/process.h"

struct debug_search {
    struct bytes build_id; /* may be empty */
    const char *name;      /* the name or path that a link gives; may be NULL */
    bool (*accept)(void *data, struct image *candidate);
    void *data;
};

/* The first file that is accepted, which the caller closes; or NULL. */
struct image *debug_search_open(struct module *module, const struct debug_search *search);

#endif
