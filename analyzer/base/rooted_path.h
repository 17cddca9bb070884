/* Follows a path as a process whose root is another folder would. */
#ifndef COREWISE_BASE_ROOTED_PATH_H
#define COREWISE_BASE_ROOTED_PATH_H

#include "base/arena.h"

struct link_reader {
    /* Where a symbolic link points, "" for anything else, or NULL if nothing is there. Without
     * this function there are no links, and everything is there. */
    const char *(*read)(void *data, const char *path);
    void *data;
    bool too_many; /* the result */
};

/* Neither ".." nor a symbolic link leads out of `root`. NULL if nothing is there. */
const char *rooted_path_resolve(const char *root, const char *path, struct link_reader *links,
                                struct arena *arena);

#endif
