#include "capture/core_search.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/heap.h"
#include "base/limits.h"
#include "base/sparse_copy.h"
#include "capture/coredumpctl.h"
#include "model/value.h"

/* A handler goes on working after the process has gone. */
enum { HANDLER_GRACE_MS = 5000, RETRY_MS = 100, NAMES_TRIED = 100 };

struct gathering {
    struct core_search *search;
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
    struct core_search *search = data;
    const struct core_settings *settings = &search->settings;
    core_watch_add(search->watch, folder, WATCH_FOLDER);
    if (settings->route == ROUTE_FILE && settings->is_relative &&
        (settings->folder_varies || !string_equal(settings->folder, "."))) {
        SCOPED(arena_close) struct arena *arena = arena_open();
        core_watch_add(search->watch, path_join(folder, settings->folder, arena),
                       settings->folder_varies ? WATCH_TREE : WATCH_FOLDER);
    }
}

/* A process can change folder and crash between two looks, so any folder that the command names
 * is watched from the start: `make -C DIR`, `sh -c "cd DIR && ..."`. */
static void watch_named_folders(struct core_search *search, const char *word)
{
    static const char separators[] = " \t\n;&|<>()'\"=,";
    watch_working_folder(search, word);
    for (const char *at = word; *(at += strspn(at, separators));) {
        const char *name = arena_substring(search->arena, at, strcspn(at, separators));
        watch_working_folder(search, name);
        if (strchr(name, '/') && access(name, F_OK) == 0)
            watch_working_folder(search, path_folder(name, search->arena));
        at += strlen(name);
    }
}

static void watch_likely_folders(struct core_search *search, struct string_list command)
{
    const struct core_settings *settings = &search->settings;
    if (settings->route == ROUTE_APPORT) {
        core_watch_add(search->watch, settings->apport_cores, WATCH_FOLDER);
        core_watch_add(search->watch, settings->apport_reports, WATCH_FOLDER);
    }
    watch_working_folder(search, ".");
    if (settings->route == ROUTE_FILE && !settings->is_relative) {
        core_watch_add(search->watch, settings->folder,
                       settings->folder_varies ? WATCH_TREE : WATCH_FOLDER);
    } else if (settings->route == ROUTE_FILE) {
        watch_working_folder(search, is_present(getenv("TMPDIR")) ? getenv("TMPDIR") : "/tmp");
        for (size_t i = 0; i < command.count; i++)
            watch_named_folders(search, command.items[i]);
        core_watch_add(search->watch, ".", WATCH_TREE);
    }
}

struct core_search core_search_open(struct string_list command, struct arena *arena)
{
    struct core_search search = {.arena = arena, .settings = core_settings_read(arena)};
    clock_gettime(CLOCK_REALTIME_COARSE, &search.start);
    const char *token = arena_format(arena, "%d-%" PRIu64 ".", (int)getpid(), clock_milliseconds());
    const char *outer = getenv(PROCESS_TREE_VARIABLE); /* one run may be inside another */
    search.tree = (struct process_tree){.arena = arena, .token = token};
    search.variable = arena_format(arena, "%s%s", outer ? outer : "", token);
    search.watch = core_watch_open(core_names(&search.settings, arena));
    watch_likely_folders(&search, command);
    core_search_look(&search);
    return search;
}

void core_search_close(struct core_search *search)
{
    core_watch_close(search->watch);
}

bool core_search_look_is_due(const struct core_search *search, uint64_t pause_ms)
{
    return clock_milliseconds() - search->looked_at >= pause_ms;
}

struct census core_search_look(struct core_search *search)
{
    search->looked_at = clock_milliseconds();
    return process_tree_look(&search->tree, watch_working_folder, search);
}

void core_search_expect(struct core_search *search, int64_t pid)
{
    *ARENA_PUSH(search->arena, search->expected, search->expected_count) = pid;
}

static bool is_new(const struct core_search *search, int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_uid == geteuid() &&
           (status.st_mtim.tv_sec != search->start.tv_sec
                ? status.st_mtim.tv_sec > search->start.tv_sec
                : status.st_mtim.tv_nsec > search->start.tv_nsec);
}

/* Where the command's cores are expected, as opposed to merely possible. */
static bool is_nearby(const struct core_search *search, const char *path)
{
    SCOPED(free) char *here = getcwd(NULL, 0);
    return !search->settings.is_relative ||
           (here && string_starts_with(path, path_join(here, "", search->arena)));
}

/* Whether to report the core. One that cannot be read is reported, as damaged, if it is new. */
static bool claim(struct core_search *search, int fd, bool nearby, int64_t *pid)
{
    SCOPED(arena_close) struct arena *arena = arena_open();
    struct error err;
    SCOPED(source_close) struct source source;
    bool opened = source_open(&source, arena_format(arena, "/proc/self/fd/%d", fd), &err);
    SCOPED(dump_close) struct dump *dump = opened ? dump_open(&source, arena, &err) : NULL;
    *pid = dump ? dump->pid : 0;
    if (*pid == 0)
        return (dump || err.kind == ERROR_DAMAGED) && nearby && is_new(search, fd);
    if (!process_tree_owns(&search->tree, dump, nearby) || map_get(&search->found, dump->identity))
        return false;
    map_put(&search->found, dump->identity, search, search->arena);
    map_put(&search->found, (uint64_t)*pid, search, search->arena);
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
    struct arena *arena = gathering->search->arena;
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
    map_put_named(&gathering->handled, key, gathering, gathering->search->arena);
    return true;
}

static void gather_files(struct gathering *gathering)
{
    struct core_search *search = gathering->search;
    struct arena *arena = search->arena;
    size_t count = 0;
    const struct watched_core *cores = core_watch_collect(search->watch, &count);
    /* Those that are still in place go first, so that no core is copied that has a file. */
    for (size_t turn = 0; turn < 2 * count; turn++) {
        size_t i = turn % count;
        int64_t pid = 0;
        if (cores[i].displaced != (turn >= count) ||
            !is_first_sight(gathering, arena_format(arena, "file %d", cores[i].fd)) ||
            !claim(search, cores[i].fd, is_nearby(search, cores[i].path), &pid))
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
    struct core_search *search = gathering->search;
    struct string_list pids = coredumpctl_list(search->start.tv_sec, search->arena);
    for (size_t i = 0; i < pids.count; i++) {
        struct error ignored;
        int64_t pid = 0;
        SCOPED(file_close)
        const int fd =
            is_first_sight(gathering, pids.items[i]) ? file_open_temporary(&ignored) : -1;
        if (fd >= 0 && coredumpctl_dump(pids.items[i], search->start.tv_sec, fd, search->arena) &&
            claim(search, fd, true, &pid))
            keep_copy(gathering, fd, ".", pid, "came from systemd");
    }
}

static bool lacks_expected_core(const struct core_search *search)
{
    for (size_t i = 0; i < search->expected_count; i++)
        if (!map_get(&search->found, (uint64_t)search->expected[i]))
            return true;
    return false;
}

/* False if a core is still being written when time is up. */
static bool wait_for_writers(struct core_search *search)
{
    bool has_handler = search->settings.handler != NULL;
    uint64_t deadline = clock_milliseconds() + (uint64_t)LIMIT_SECONDS * 1000;
    for (;;) {
        struct census census = core_search_look(search);
        if (!census.dumping && !(has_handler && census.handler_busy))
            return true;
        if (clock_milliseconds() > deadline)
            return false;
        poll(NULL, 0, RETRY_MS);
    }
}

void core_search_gather(struct core_search *search, bool failed, struct string_list *cores,
                        struct string_list *notices)
{
    struct gathering gathering = {search, cores, notices, {0}};
    const struct core_settings *settings = &search->settings;
    bool asks_systemd =
        settings->route == ROUTE_SYSTEMD && program_on_path("coredumpctl", search->arena);
    bool may_lag = asks_systemd || settings->route == ROUTE_APPORT;
    for (uint64_t deadline = clock_milliseconds() + HANDLER_GRACE_MS;; poll(NULL, 0, RETRY_MS)) {
        if (!wait_for_writers(search))
            string_list_add(notices,
                            "a core is still being written, and is not waited for (LIMIT_SECONDS)",
                            search->arena);
        gather_files(&gathering);
        if (asks_systemd)
            gather_from_systemd(&gathering);
        if (!may_lag || !lacks_expected_core(search) || clock_milliseconds() > deadline)
            break;
    }
    if (core_watch_is_full(search->watch))
        string_list_add(
            notices,
            "there are too many folders here to look for cores in them all (LIMIT_WATCHED_FOLDERS)",
            search->arena);
    if (failed && cores->count == 0 && settings->route == ROUTE_FILE && settings->is_relative) {
        core_watch_add(search->watch, "..", WATCH_TREE);
        gather_files(&gathering);
    }
}
