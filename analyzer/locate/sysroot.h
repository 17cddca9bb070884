/* Follows a path as a process whose root is another folder would. */
#ifndef COREWISE_LOCATE_SYSROOT_H
#define COREWISE_LOCATE_SYSROOT_H

#include "base/arena.h"

/* Neither ".." nor a symbolic link leads out of `root`. NULL if nothing is there. */
const char *sysroot_resolve(const char *root, const char *path, struct arena *arena,
                            bool *too_many_links);

#endif
