/* Watches folders for new cores. Each is held open from the moment that it appears, since the next
 * crash may take its name, and a test may delete its folder. */
#ifndef COREWISE_CAPTURE_CORE_WATCH_H
#define COREWISE_CAPTURE_CORE_WATCH_H

#include "base/strings.h"

struct core_watch;

struct watched_core {
    const char *path;
    int fd;
    bool displaced; /* the path no longer leads to it */
};

enum watch_reach {
    WATCH_FOLDER, /* and those that are made in it from now on */
    WATCH_TREE,
};

/* Only files whose names match one of `globs`, and that are written from now on, count. */
struct core_watch *core_watch_open(struct string_list globs);
void core_watch_close(struct core_watch *watch);
SCOPED_POINTER(core_watch_close, struct core_watch)

/* What is no folder is passed over. */
void core_watch_add(struct core_watch *watch, const char *folder, enum watch_reach reach);

/* Call core_watch_update() when this is readable. It is -1 where the kernel cannot notify. */
int core_watch_descriptor(const struct core_watch *watch);
void core_watch_update(struct core_watch *watch);

/* Looks through the folders once more. The cores come oldest first, and last as long as the watch.
 */
const struct watched_core *core_watch_collect(struct core_watch *watch, size_t *count);
/* Whether it has come to LIMIT_WATCHED_FOLDERS. */
bool core_watch_is_full(const struct core_watch *watch);

#endif
