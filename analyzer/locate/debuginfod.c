#include "locate/debuginfod.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <unistd.h>

#include "base/heap.h"
#include "base/library.h"

struct api {
    LIBRARY_POINTER(debuginfod_begin);
    LIBRARY_POINTER(debuginfod_end);
    LIBRARY_POINTER(debuginfod_find_executable);
    LIBRARY_POINTER(debuginfod_find_debuginfo);
};

struct downloader {
    struct api api;
    debuginfod_client *client;
};

struct downloader *downloader_open(struct error *err)
{
    static const struct library_symbol symbols[] = {
        LIBRARY_SYMBOL(struct api, debuginfod_begin),
        LIBRARY_SYMBOL(struct api, debuginfod_end),
        LIBRARY_SYMBOL(struct api, debuginfod_find_executable),
        LIBRARY_SYMBOL(struct api, debuginfod_find_debuginfo),
    };
    const char *servers = getenv("DEBUGINFOD_URLS");
    if (!servers || !*servers) {
        error_set(err, ERROR_USAGE, "DEBUGINFOD_URLS names no server");
        return NULL;
    }
    struct api api;
    if (!library_load("libdebuginfod.so.1", symbols, COUNT_OF(symbols), &api, err))
        return NULL;
    debuginfod_client *client = api.debuginfod_begin();
    if (!client) {
        error_set(err, ERROR_UNSUPPORTED, "libdebuginfod did not start");
        return NULL;
    }
    struct downloader *downloader = heap_zeroed(1, sizeof *downloader);
    *downloader = (struct downloader){api, client};
    return downloader;
}

void downloader_close(struct downloader *downloader)
{
    downloader->api.debuginfod_end(downloader->client);
    free(downloader);
}

const char *downloader_fetch(struct downloader *downloader, enum download what,
                             struct bytes build_id, struct arena *arena, struct error *err)
{
    const struct api *api = &downloader->api;
    SCOPED(free) char *path = NULL;
    int fd = (what == DOWNLOAD_BINARY ? api->debuginfod_find_executable
                                      : api->debuginfod_find_debuginfo)(
        downloader->client, build_id.data, (int)build_id.size, &path);
    if (fd >= 0) {
        close(fd);
        return arena_string(arena, path);
    }
    if (fd != -ENOENT)
        error_set(err, ERROR_UNREADABLE, "a request failed: %s", strerror(-fd));
    return NULL;
}
