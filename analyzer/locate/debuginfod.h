/* Fetches files by build ID from the servers in DEBUGINFOD_URLS, through libdebuginfod. */
#ifndef COREWISE_LOCATE_DEBUGINFOD_H
#define COREWISE_LOCATE_DEBUGINFOD_H

#include "base/arena.h"

enum download_kind { DOWNLOAD_BINARY, DOWNLOAD_DEBUG_FILE };

/* Both are NULL when every server answered that it has no such file. */
struct download {
    const char *path; /* in the library's own cache */
    const char *failure;
};

struct downloader;

/* Lives in `arena`, as does what it gives. The library is loaded by the first fetch. */
struct downloader *downloader_open(struct arena *arena);
void downloader_close(struct downloader *downloader);

/* How long the fetches from now on may take together. Once that has run out no request is made
 * again, or a stalled server would cost as much for every core of a batch. */
void downloader_allow(struct downloader *downloader, double seconds);
/* Asks for each file at most once. */
struct download downloader_fetch(struct downloader *downloader, enum download_kind what,
                                 struct bytes build_id);

#endif
