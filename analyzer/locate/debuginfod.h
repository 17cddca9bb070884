/* Fetches files by build ID from the servers in DEBUGINFOD_URLS, through libdebuginfod. */
#ifndef COREWISE_LOCATE_DEBUGINFOD_H
#define COREWISE_LOCATE_DEBUGINFOD_H

#include "base/arena.h"
#include "base/map.h"

enum download_kind { DOWNLOAD_BINARY, DOWNLOAD_DEBUG_FILE };

/* Both are NULL when every server answered that it has no such file. */
struct download {
    const char *path; /* in the library's own cache */
    const char *failure;
};

/* Start from {arena}, which holds what it gives. The library is loaded by the first fetch. */
struct downloader {
    struct arena *arena;
    /* How many milliseconds the fetches from now on may take together. Once that has run out no
     * request is made again, or a stalled server would cost as much for every core of a batch. */
    double allowance;

    /* Private. */
    struct debuginfod_client *client;
    const char *refusal; /* why no request is made any more */
    uint64_t asked_at;
    struct map answers; /* by the file's name in the cache */
};

void downloader_close(struct downloader *downloader);
/* Asks for each file at most once. */
struct download downloader_fetch(struct downloader *downloader, enum download_kind what,
                                 struct bytes build_id);

#endif
