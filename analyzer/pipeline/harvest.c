#include "pipeline/harvest.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/heap.h"
#include "base/limits.h"
#include "model/value.h"
#include "pipeline/clock.h"
#include "pipeline/coredumpctl.h"
#include "pipeline/sparse_copy.h"

/* A handler goes on working after the process has gone. */
enum { HANDLER_GRACE_MS = 5000, RETRY_MS = 100, NAMES_TRIED = 100 };

struct gathering {
    struct harvest *harvest;
    struct string_list *cores;
    struct string_list *notices;
    struct map handled; /* descriptors of the watch's, and pids of systemd's, as text */
};

/* Older versions of apport, and qemu-user, write into the working folder whatever the pattern. */
static struct string_list core_names(const struct core_settings *settings, struct arena *arena)
{
    struct string_list globs = {0};
    string_list_add(&globs, "qemu_*.core", arena);
    if (settings->route == ROUTE_FILE) {
        string_list_add(&globs, settings->name_glob, arena);
    } else if (settings->route == ROUTE_APPORT) {
        string_list_add(&globs, "core", arena);
        string_list_add(&globs, "core.*", arena);
        string_list_add(&globs, "*.crash", arena);
    }
    return globs;
}

static void watch_working_folder(void *data, const char *folder)
{
    struct harvest *harvest = data;
    const struct core_settings *settings = &harvest->settings;
    core_watch_add(harvest->watch, folder, WATCH_FOLDER);
    if (settings->route == ROUTE_FILE && settings->is_relative &&
        (settings->folder_varies || !string_equal(settings->folder, "."))) {
        SCOPED(arena_close) struct arena *arena = arena_open();
        core_watch_add(harvest->watch, path_join(folder, settings->folder, arena),
                       settings->folder_varies ? WATCH_TREE : WATCH_FOLDER);
    }
}

/* A process can change folder and crash between two looks, so any folder that the command names
 * is watched from the start: `make -C DIR`, `sh -c "cd DIR && ..."`. */
static void watch_named_folders(struct harvest *harvest, const char *word)
{
    static const char separators[] = " \t\n;&|<>()'\"=,";
    watch_working_folder(harvest, word);
    for (const char *at = word; *(at += strspn(at, separators));) {
        const char *name = arena_substring(harvest->arena, at, strcspn(at, separators));
        watch_working_folder(harvest, name);
        if (strchr(name, '/') && access(name, F_OK) == 0)
            watch_working_folder(harvest, path_folder(name, harvest->arena));
        at += strlen(name);
    }
}

static void watch_likely_folders(struct harvest *harvest, struct string_list command)
{
    const struct core_settings *settings = &harvest->settings;
    if (settings->route == ROUTE_APPORT) {
        core_watch_add(harvest->watch, settings->apport_cores, WATCH_FOLDER);
        core_watch_add(harvest->watch, settings->apport_reports, WATCH_FOLDER);
    }
    watch_working_folder(harvest, ".");
    if (settings->route == ROUTE_FILE && !settings->is_relative) {
        core_watch_add(harvest->watch, settings->folder,
                       settings->folder_varies ? WATCH_TREE : WATCH_FOLDER);
    } else if (settings->route == ROUTE_FILE) {
        watch_working_folder(harvest, is_present(getenv("TMPDIR")) ? getenv("TMPDIR") : "/tmp");
        for (size_t i = 0; i < command.count; i++)
            watch_named_folders(harvest, command.items[i]);
        core_watch_add(harvest->watch, ".", WATCH_TREE);
    }
}

struct harvest harvest_open(struct string_list command, struct arena *arena)
{
    struct harvest harvest = {.arena = arena, .settings = core_settings_read(arena)};
    clock_gettime(CLOCK_REALTIME_COARSE, &harvest.start);
    const char *token = arena_format(arena, "%d-%" PRIu64 ".", (int)getpid(), clock_milliseconds());
    const char *outer = getenv(FAMILY_VARIABLE); /* one run may be inside another */
    harvest.family = (struct family){.arena = arena, .token = token};
    harvest.variable = arena_format(arena, "%s%s", outer ? outer : "", token);
    harvest.watch = core_watch_open(core_names(&harvest.settings, arena));
    watch_likely_folders(&harvest, command);
    harvest_look(&harvest);
    return harvest;
}

void harvest_close(struct harvest *harvest)
{
    core_watch_close(harvest->watch);
}

bool harvest_look_is_due(const struct harvest *harvest, uint64_t pause_ms)
{
    return clock_milliseconds() - harvest->looked_at >= pause_ms;
}

struct census harvest_look(struct harvest *harvest)
{
    harvest->looked_at = clock_milliseconds();
    return family_look(&harvest->family, watch_working_folder, harvest);
}

void harvest_expect(struct harvest *harvest, int64_t pid)
{
    *ARENA_PUSH(harvest->arena, harvest->expected, harvest->expected_count) = pid;
}

static bool is_new(const struct harvest *harvest, int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_uid == geteuid() &&
           (status.st_mtim.tv_sec != harvest->start.tv_sec
                ? status.st_mtim.tv_sec > harvest->start.tv_sec
                : status.st_mtim.tv_nsec > harvest->start.tv_nsec);
}

/* Where the command's cores are expected, as opposed to merely possible. */
static bool is_nearby(const struct harvest *harvest, const char *path)
{
    SCOPED(free) char *here = getcwd(NULL, 0);
    return !harvest->settings.is_relative ||
           (here && string_starts_with(path, path_join(here, "", harvest->arena)));
}

/* Whether to report the core. One that cannot be read is reported, as damaged, if it is new. */
static bool claim(struct harvest *harvest, int fd, bool nearby, int64_t *pid)
{
    SCOPED(arena_close) struct arena *arena = arena_open();
    struct error err;
    SCOPED(source_close) struct source source;
    bool opened = source_open(&source, arena_format(arena, "/proc/self/fd/%d", fd), &err);
    SCOPED(core_close) struct core *core = opened ? core_open(&source, arena, &err) : NULL;
    *pid = core ? core->pid : 0;
    if (*pid == 0)
        return (core || err.kind == ERROR_DAMAGED) && nearby && is_new(harvest, fd);
    if (!family_owns(&harvest->family, core, nearby) || map_get(&harvest->found, core->identity))
        return false;
    map_put(&harvest->found, core->identity, harvest, harvest->arena);
    map_put(&harvest->found, (uint64_t)*pid, harvest, harvest->arena);
    return true;
}

/* Under a name that nothing has. NULL with errno set. */
static const char *save_copy(int fd, const char *folder, int64_t pid, struct arena *arena)
{
    const char *first = path_join(folder, arena_format(arena, "core.%" PRId64, pid), arena);
    for (int n = 1; n <= NAMES_TRIED; n++) {
        const char *path = n == 1 ? first : arena_format(arena, "%s.%d", first, n);
        SCOPED(file_close)
        const int copy = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (copy >= 0 && sparse_copy(fd, copy))
            return path;
        if (copy >= 0)
            unlink(path);
        if (copy >= 0 || errno != EEXIST)
            break;
    }
    return NULL;
}

static void keep_copy(const struct gathering *gathering, int fd, const char *folder, int64_t pid,
                      const char *whence)
{
    struct arena *arena = gathering->harvest->arena;
    const char *folders[] = {folder, ".", is_present(getenv("TMPDIR")) ? getenv("TMPDIR") : "/tmp"};
    const char *path = NULL;
    for (size_t i = 0; i < COUNT_OF(folders) && !path; i++)
        path = save_copy(fd, folders[i], pid, arena);
    if (path)
        string_list_add(gathering->cores, path, arena);
    string_list_add(gathering->notices,
                    path ? arena_format(arena, "the core of pid %" PRId64 " %s; it is kept as %s",
                                        pid, whence, path)
                         : arena_format(arena,
                                        "the core of pid %" PRId64 " %s, and cannot be kept: %s",
                                        pid, whence, strerror(errno)),
                    arena);
}

static bool is_first_sight(struct gathering *gathering, const char *key)
{
    if (map_get_named(&gathering->handled, key))
        return false;
    map_put_named(&gathering->handled, key, gathering, gathering->harvest->arena);
    return true;
}

static void gather_files(struct gathering *gathering)
{
    struct harvest *harvest = gathering->harvest;
    struct arena *arena = harvest->arena;
    size_t count = 0;
    const struct watched_core *cores = core_watch_collect(harvest->watch, &count);
    /* Those that are still in place go first, so that no core is copied that has a file. */
    for (size_t turn = 0; turn < 2 * count; turn++) {
        size_t i = turn % count;
        int64_t pid = 0;
        if (cores[i].displaced != (turn >= count) ||
            !is_first_sight(gathering, arena_format(arena, "file %d", cores[i].fd)) ||
            !claim(harvest, cores[i].fd, is_nearby(harvest, cores[i].path), &pid))
            continue;
        const char *path = arena_string(arena, cores[i].path);
        if (cores[i].displaced)
            keep_copy(gathering, cores[i].fd, path_folder(path, arena), pid,
                      "was replaced or deleted");
        else
            string_list_add(gathering->cores, path, arena);
    }
}

static void gather_from_systemd(struct gathering *gathering)
{
    struct harvest *harvest = gathering->harvest;
    struct string_list pids = coredumpctl_list(harvest->start.tv_sec, harvest->arena);
    for (size_t i = 0; i < pids.count; i++) {
        struct error ignored;
        int64_t pid = 0;
        SCOPED(file_close)
        const int fd =
            is_first_sight(gathering, pids.items[i]) ? file_open_temporary(&ignored) : -1;
        if (fd >= 0 && coredumpctl_dump(pids.items[i], harvest->start.tv_sec, fd, harvest->arena) &&
            claim(harvest, fd, true, &pid))
            keep_copy(gathering, fd, ".", pid, "came from systemd");
    }
}

static bool lacks_expected_core(const struct harvest *harvest)
{
    for (size_t i = 0; i < harvest->expected_count; i++)
        if (!map_get(&harvest->found, (uint64_t)harvest->expected[i]))
            return true;
    return false;
}

/* False if a core is still being written when time is up. */
static bool wait_for_writers(struct harvest *harvest)
{
    bool has_handler = harvest->settings.handler != NULL;
    uint64_t deadline = clock_milliseconds() + (uint64_t)LIMIT_SECONDS * 1000;
    for (;;) {
        struct census census = harvest_look(harvest);
        if (!census.dumping && !(has_handler && census.handler_busy))
            return true;
        if (clock_milliseconds() > deadline)
            return false;
        poll(NULL, 0, RETRY_MS);
    }
}

void harvest_gather(struct harvest *harvest, bool failed, struct string_list *cores,
                    struct string_list *notices)
{
    struct gathering gathering = {harvest, cores, notices, {0}};
    const struct core_settings *settings = &harvest->settings;
    bool asks_systemd =
        settings->route == ROUTE_SYSTEMD && program_on_path("coredumpctl", harvest->arena);
    bool may_lag = asks_systemd || settings->route == ROUTE_APPORT;
    for (uint64_t deadline = clock_milliseconds() + HANDLER_GRACE_MS;; poll(NULL, 0, RETRY_MS)) {
        if (!wait_for_writers(harvest))
            string_list_add(notices,
                            "a core is still being written, and is not waited for (LIMIT_SECONDS)",
                            harvest->arena);
        gather_files(&gathering);
        if (asks_systemd)
            gather_from_systemd(&gathering);
        if (!may_lag || !lacks_expected_core(harvest) || clock_milliseconds() > deadline)
            break;
    }
    if (core_watch_is_full(harvest->watch))
        string_list_add(
            notices,
            "there are too many folders here to look for cores in them all (LIMIT_WATCHED_FOLDERS)",
            harvest->arena);
    if (failed && cores->count == 0 && settings->route == ROUTE_FILE && settings->is_relative) {
        core_watch_add(harvest->watch, "..", WATCH_TREE);
        gather_files(&gathering);
    }
}
