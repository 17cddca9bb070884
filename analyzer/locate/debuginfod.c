/* libdebuginfod gives ENOENT for every HTTP error and for a cancelled request, and then caches that
 * as "no server has it" for ten minutes. Only its verbose log tells them from a true 404. */
#include "locate/debuginfod.h"

#include <elfutils/debuginfod.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/heap.h"
#include "base/library.h"
#include "base/map.h"
#include "base/strings.h"

enum { LOG_SIZE = 64 * 1024 };

#define DEBUGINFOD(EACH)                                                                           \
    EACH(debuginfod_begin)                                                                         \
    EACH(debuginfod_end)                                                                           \
    EACH(debuginfod_find_executable)                                                               \
    EACH(debuginfod_find_debuginfo)                                                                \
    EACH(debuginfod_set_progressfn)                                                                \
    EACH(debuginfod_set_verbose_fd)                                                                \
    EACH(debuginfod_set_user_data)                                                                 \
    EACH(debuginfod_get_user_data)

struct api {
    DEBUGINFOD(LIBRARY_POINTER)
};

/* The progress callback is given nothing else by which to reach the library. */
static struct api api;

void downloader_close(struct downloader *downloader)
{
    if (downloader->client)
        api.debuginfod_end(downloader->client);
}

/* Called at least once a second. Anything but 0 cancels the request. */
static int is_overdue(debuginfod_client *client, long done, long total)
{
    (void)done;
    (void)total;
    struct downloader *downloader = api.debuginfod_get_user_data(client);
    if ((double)(clock_milliseconds() - downloader->asked_at) >= downloader->allowance)
        downloader->refusal = "the servers took more than half of --timeout";
    return downloader->refusal != NULL;
}

/* Gives the reason if it fails. */
static const char *start(struct downloader *downloader)
{
    const char *servers = getenv("DEBUGINFOD_URLS");
    if (!servers || !*servers)
        return "DEBUGINFOD_URLS names no server";
    struct error err;
    if (!library_load("libdebuginfod.so.1", LIBRARY_SYMBOLS_IF_SHARED(DEBUGINFOD), &api, &err))
        return arena_string(downloader->arena, err.message);
    downloader->client = api.debuginfod_begin();
    if (!downloader->client)
        return "libdebuginfod did not start";
    api.debuginfod_set_user_data(downloader->client, downloader);
    api.debuginfod_set_progressfn(downloader->client, is_overdue);
    return NULL;
}

/* The rest of the next line that holds `label`, or NULL. Moves `*log` on to it. */
static const char *logged_after(const char **log, const char *label, struct arena *arena)
{
    const char *found = strstr(*log, label);
    if (!found)
        return NULL;
    *log = found + strlen(label);
    return arena_substring(arena, *log, strcspn(*log, "\n"));
}

/* Any server that failed may be the one that has the file. These are libcurl's words. */
static const char *logged_failure(const char *log, struct arena *arena)
{
    for (const char *line; (line = logged_after(&log, "server response ", arena));) {
        const char *status = string_starts_with(line, "HTTP response code")
                                 ? logged_after(&log, "returned error: ", arena)
                                 : NULL;
        if (status && !string_starts_with(status, "404"))
            return arena_format(arena, "a server answered HTTP %s", status);
        if (!status && !strstr(line, "file://"))
            return line;
    }
    return NULL;
}

/* So that the next run asks again. A miss is cached as an empty file. */
static void forget_miss(const char *log, const char *name, struct arena *arena)
{
    const char *cache = logged_after(&log, "checking cache dir ", arena);
    const char *path = cache ? path_join(cache, name, arena) : NULL;
    struct stat status;
    if (path && lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0)
        unlink(path);
}

static struct download request(struct downloader *downloader, enum download_kind what,
                               struct bytes build_id, const char *name)
{
    SCOPED(file_close) const int log_fd = memfd_create("corewise-debuginfod", MFD_CLOEXEC);
    if (log_fd < 0)
        return (struct download){.failure = arena_string(downloader->arena, strerror(errno))};
    api.debuginfod_set_verbose_fd(downloader->client, log_fd);
    downloader->asked_at = clock_milliseconds();
    SCOPED(free) char *path = NULL;
    SCOPED(file_close)
    const int fd =
        (what == DOWNLOAD_BINARY ? api.debuginfod_find_executable : api.debuginfod_find_debuginfo)(
            downloader->client, build_id.data, (int)build_id.size, &path);
    downloader->allowance -= (double)(clock_milliseconds() - downloader->asked_at);
    if (fd >= 0)
        return (struct download){.path = arena_string(downloader->arena, path)};

    SCOPED(arena_close) struct arena *scratch = arena_open();
    char *log = ARENA_ARRAY(scratch, char, LOG_SIZE + 1);
    file_read_at(log_fd, 0, log, LOG_SIZE);
    const char *failure = downloader->refusal ? downloader->refusal : logged_failure(log, scratch);
    if (failure)
        forget_miss(log, name, scratch);
    else if (fd != -ENOENT)
        failure = strerror(-fd);
    return (struct download){.failure = arena_string(downloader->arena, failure)};
}

struct download downloader_fetch(struct downloader *downloader, enum download_kind what,
                                 struct bytes build_id)
{
    struct arena *arena = downloader->arena;
    SCOPED(arena_close) struct arena *scratch = arena_open();
    const char *name = arena_format(scratch, "%s/%s", arena_hex(scratch, build_id),
                                    what == DOWNLOAD_BINARY ? "executable" : "debuginfo");
    struct download *answer = map_get_named(&downloader->answers, name);
    if (answer)
        return *answer;
    if (!downloader->client && !downloader->refusal)
        downloader->refusal = start(downloader);
    answer = ARENA_NEW(arena, struct download);
    *answer = downloader->refusal ? (struct download){.failure = downloader->refusal}
                                  : request(downloader, what, build_id, name);
    map_put_named(&downloader->answers, arena_string(arena, name), answer, arena);
    return *answer;
}
