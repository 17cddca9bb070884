/* Fetches files by build ID from the servers in DEBUGINFOD_URLS, through libdebuginfod. */
#ifndef COREWISE_LOCATE_DEBUGINFOD_H
#define COREWISE_LOCATE_DEBUGINFOD_H

#include "base/arena.h"
#include "base/error.h"

enum download { DOWNLOAD_BINARY, DOWNLOAD_DEBUG_FILE };

struct downloader;

/* Loads the library; makes no request. NULL on failure. */
struct downloader *downloader_open(struct error *err);
void downloader_close(struct downloader *downloader);

/* The file's path in the library's own cache, or NULL. A failure other than "no server has it"
 * also sets `err`. */
const char *downloader_fetch(struct downloader *downloader, enum download what,
                             struct bytes build_id, struct arena *arena, struct error *err);

#endif
