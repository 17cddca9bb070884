/* The places where a binary's debug files may be. */
#ifndef COREWISE_LOCATE_DEBUG_SEARCH_H
#define COREWISE_LOCATE_DEBUG_SEARCH_H

#include "locate/finder.h"

/* Any of these may be missing. */
struct debug_search {
    struct bytes build_id;
    const char *name;     /* the name or path that a link gives */
    const char *holder;   /* the file with the link, if a relative path starts from there */
    const char *binary;   /* the binary's path here */
    const char *recorded; /* and on the crashed machine */
};

/* Best first. The later ones cost more, so ask for each only when those before it have failed. */
enum debug_place {
    DEBUG_PLACE_USUAL,
    DEBUG_PLACE_BY_ID,
    DEBUG_PLACE_BY_NAME,
    DEBUG_PLACE_SERVER,
    DEBUG_PLACE_COUNT
};

struct string_list debug_search_paths(struct finder *finder, const struct debug_search *search,
                                      enum debug_place place, struct arena *arena);

#endif
