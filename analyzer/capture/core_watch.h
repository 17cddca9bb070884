/* Watches folders for files with a core's name. Each is held open from the moment that it is seen,
 * since the kernel deletes whatever has the next core's name, and a test may delete its folder. */
#ifndef COREWISE_CAPTURE_CORE_WATCH_H
#define COREWISE_CAPTURE_CORE_WATCH_H

#include "base/strings.h"

struct core_watch;

enum watched_kind {
    WATCHED_NEW_CORE,
    WATCHED_OLD_CORE,
    WATCHED_OTHER_FILE,
    WATCHED_UNWRITTEN, /* the kernel made it, and gave up */
    WATCHED_FORBIDDEN, /* new, and not this user's to read */
};

struct watched_file {
    enum watched_kind kind;
    int fd;
    bool displaced; /* the path no longer leads to it */
    bool renamed;   /* so it lives on elsewhere */
    struct watched_name *name;
    /* For whoever collects them. */
    bool is_examined, is_ours;
    int64_t pid; /* 0 if it cannot be read */
};

/* A path, and all the files that have had it. */
struct watched_name {
    const char *path;
    struct watched_file **files; /* oldest first */
    size_t file_count;
    size_t missed;  /* files that were made here, and were gone before they could be opened */
    bool contested; /* two were made at almost the same moment */
    size_t writers;
    uint64_t made_at; /* in milliseconds */
};

enum watch_reach {
    WATCH_FOLDER, /* and those that are made in it from now on */
    WATCH_TREE,
};

/* Only files whose names match one of `globs` count. It runs a thread until the first collection.
 */
struct core_watch *core_watch_open(struct string_list globs);
void core_watch_close(struct core_watch *watch);
SCOPED_POINTER(core_watch_close, struct core_watch)

/* What is no folder is passed over. */
void core_watch_add(struct core_watch *watch, const char *folder, enum watch_reach reach);

/* Looks through the folders once more. From then on the watch learns of files only through
 * this call. The names last as long as the watch. */
struct watched_name *const *core_watch_collect(struct core_watch *watch, size_t *count);
/* Why a core may have come and gone unseen, or NULL. */
const char *core_watch_gap(const struct core_watch *watch);

#endif
