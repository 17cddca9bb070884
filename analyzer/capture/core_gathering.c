#include "capture/core_gathering.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/heap.h"
#include "base/limits.h"
#include "capture/core_keeping.h"
#include "capture/coredumpctl.h"
#include "model/signal.h"

/* A handler goes on working after the process has gone. */
enum { HANDLER_GRACE_MS = 5000, RETRY_MS = 100 };

struct gathering {
    struct core_search *search;
    struct string_list reserved;
    struct watched_name *const *names;
    size_t name_count;
    struct map fetched;     /* systemd's pids, as text */
    size_t nameless_losses; /* files lost, of processes that are not known */
};

static bool is_new(const struct core_search *search, const struct stat *status)
{
    return status->st_mtim.tv_sec != search->start.tv_sec
               ? status->st_mtim.tv_sec > search->start.tv_sec
               : status->st_mtim.tv_nsec >= search->start.tv_nsec;
}

/* Where the command's cores are expected, as opposed to merely possible. */
static bool is_nearby(const struct core_search *search, const char *path)
{
    SCOPED(free) char *here = getcwd(NULL, 0);
    return !search->settings.is_relative ||
           map_get_named(&search->visited, path_folder(path, search->arena)) ||
           (here && string_starts_with(path, path_join(here, "", search->arena)));
}

/* 0 if it cannot be read. */
static int64_t pid_of_old_core(int fd)
{
    SCOPED(arena_close) struct arena *arena = arena_open();
    struct error err;
    SCOPED(source_close) struct source source;
    bool opened = source_open(&source, arena_format(arena, "/proc/self/fd/%d", fd), &err);
    SCOPED(dump_close) const struct dump *dump = opened ? dump_open(&source, arena, &err) : NULL;
    return dump ? dump->pid : 0;
}

/* A core that cannot be read is ours, to be reported as damaged, if it is new. A second copy of
 * one is not. */
static bool claim(struct core_search *search, int fd, bool nearby, int64_t *pid)
{
    SCOPED(arena_close) struct arena *arena = arena_open();
    struct error err;
    struct stat status;
    SCOPED(source_close) struct source source;
    bool opened = source_open(&source, arena_format(arena, "/proc/self/fd/%d", fd), &err);
    SCOPED(dump_close) const struct dump *dump = opened ? dump_open(&source, arena, &err) : NULL;
    *pid = dump ? dump->pid : 0;
    if (!dump || dump->pid == 0)
        return (dump || err.kind != ERROR_NOT_A_CRASH) && nearby && fstat(fd, &status) == 0 &&
               status.st_uid == geteuid() && is_new(search, &status);
    /* Everyone's cores come to an absolute path or a handler, so there it takes one more sign. */
    enum truth owned = process_tree_owns(&search->tree, dump);
    if (owned == TRUTH_UNKNOWN)
        owned =
            truth_of(nearby && (search->settings.is_relative || dump->process_group == getpgrp()));
    if (owned == TRUTH_FALSE || !map_mark(&search->found, dump->identity, search->arena))
        return false;
    map_put(&search->found, (uint64_t)dump->pid, search, search->arena);
    map_put(&search->bereaved, (uint64_t)dump->parent_pid, search, search->arena);
    return true;
}

static const char *name_for_core(const char *folder, int64_t pid, struct arena *arena)
{
    return path_join(folder, arena_format(arena, "core.%" PRId64, pid), arena);
}

/* Reports on a core that was just given `path`, or could not be. */
static void add_kept(struct core_search *search, const char *path, int64_t pid, const char *whence)
{
    struct arena *arena = search->arena;
    const char *failure = path ? NULL : strerror(errno);
    const char *process = arena_format(arena, "pid %" PRId64, pid);
    if (!path) {
        core_search_lose(search, process, "its core %s, and cannot be kept: %s", whence, failure);
        return;
    }
    string_list_add(&search->findings.cores, path, arena);
    string_list_format(&search->findings.notices, arena, "the core of %s %s; it is kept as %s",
                       process, whence, path);
}

static bool is_ours(const struct watched_file *file)
{
    return file->is_ours && file->fd >= 0;
}

/* Those that are still in place go first, so that no core is copied that has a file. */
static void claim_files(struct gathering *gathering)
{
    struct core_search *search = gathering->search;
    gathering->names = core_watch_collect(search->watch, &gathering->name_count);
    size_t count = gathering->name_count;
    for (size_t turn = 0; turn < 2 * count; turn++) {
        const struct watched_name *name = gathering->names[turn % count];
        for (size_t i = 0; i < name->file_count; i++) {
            struct watched_file *file = name->files[i];
            if (file->kind != WATCHED_NEW_CORE || file->displaced != (turn >= count) ||
                file->is_examined)
                continue;
            file->is_examined = true;
            file->is_ours = claim(search, file->fd, is_nearby(search, name->path), &file->pid);
        }
    }
}

/* Reports the crashes that came to this name and left nothing to read. True if there were any. */
static bool report_losses(struct gathering *gathering, const struct watched_name *name)
{
    struct core_search *search = gathering->search;
    size_t before = search->findings.loss_count;
    bool ours = is_nearby(search, name->path);
    bool strangers = false;
    for (size_t i = 0; i < name->file_count; i++) {
        ours |= is_ours(name->files[i]);
        strangers |= name->files[i]->is_examined;
    }
    for (size_t i = 0; (ours || !strangers) && i < name->missed; i++)
        core_search_lose(
            search, name->path,
            "a core was lost: it was replaced or deleted before it could be opened; see "
            "`corewise doctor`");
    for (size_t i = 0; ours && i < name->file_count; i++) {
        const struct watched_file *file = name->files[i];
        struct stat status;
        if (file->kind == WATCHED_UNWRITTEN && fstat(file->fd, &status) == 0 &&
            is_new(search, &status))
            core_search_lose(search, name->path, "a core was lost: %s",
                             file->displaced ? "it was replaced before the kernel wrote it"
                                             : "it is empty; the disk may be full");
        if (file->kind == WATCHED_FORBIDDEN &&
            (lstat(name->path, &status) != 0 || is_new(search, &status)))
            core_search_lose(search, name->path, "is new, and this user may not read it");
    }
    gathering->nameless_losses += search->findings.loss_count - before;
    /* Of two dumps that create one name at once, the kernel drops the second without a trace. */
    if (ours && name->contested && search->findings.loss_count == before)
        core_search_lose(search, name->path,
                         "a core may have been lost: crashes took this name at the same moment; "
                         "see `corewise doctor`");
    return search->findings.loss_count > before;
}

/* The file that the command's first core at this name deleted, or NULL. */
static const struct watched_file *victim_at(const struct watched_name *name, bool had_losses)
{
    const struct watched_file *victim = NULL;
    bool was_taken = had_losses;
    for (size_t i = 0; i < name->file_count; i++) {
        const struct watched_file *file = name->files[i];
        if (is_ours(file))
            was_taken = true;
        else if (file->fd >= 0 && file->kind != WATCHED_UNWRITTEN && (!was_taken || !victim))
            victim = file;
    }
    return was_taken && victim && victim->displaced && !victim->renamed ? victim : NULL;
}

/* An earlier core makes way for the new one. Any other file gets its name back. */
static void rescue(struct core_search *search, const struct watched_file *victim)
{
    struct arena *arena = search->arena;
    const char *path = victim->name->path;
    const char *wanted =
        victim->kind == WATCHED_OTHER_FILE
            ? path
            : name_for_core(path_folder(path, arena), pid_of_old_core(victim->fd), arena);
    const char *kept = core_keeping_copy(victim->fd, wanted, arena);
    const char *outcome = !kept ? arena_format(arena, "it cannot be kept: %s", strerror(errno))
                          : string_equal(kept, path)
                              ? "it has been put back"
                              : arena_format(arena, "it is kept as %s", kept);
    string_list_format(&search->findings.notices, arena, "a core replaced the earlier %s; %s", path,
                       outcome);
}

static bool is_reserved(const struct gathering *gathering, const struct watched_file *file)
{
    struct stat core;
    struct stat other;
    for (size_t i = 0; i < gathering->reserved.count && fstat(file->fd, &core) == 0; i++)
        if (stat(gathering->reserved.items[i], &other) == 0 && other.st_dev == core.st_dev &&
            other.st_ino == core.st_ino)
            return true;
    return false;
}

static void keep_files_at(struct gathering *gathering, const struct watched_name *name)
{
    struct core_search *search = gathering->search;
    struct arena *arena = search->arena;
    const struct watched_file *victim = victim_at(name, report_losses(gathering, name));
    for (size_t i = 0; i < name->file_count; i++) {
        const struct watched_file *file = name->files[i];
        if (!is_ours(file))
            continue;
        const char *spare = name_for_core(path_folder(name->path, arena), file->pid, arena);
        if (file->displaced)
            add_kept(search, core_keeping_copy(file->fd, spare, arena), file->pid,
                     "was replaced or deleted");
        else if (is_reserved(gathering, file) || (victim && victim->kind == WATCHED_OTHER_FILE))
            add_kept(search, core_keeping_move(name->path, spare, arena), file->pid,
                     "had the name of another file");
        else
            string_list_add(&search->findings.cores, arena_string(arena, name->path), arena);
    }
    if (victim)
        rescue(search, victim);
}

/* systemd lists a crash even if it kept no core, as when that was too large. */
static void fetch_from_systemd(struct gathering *gathering)
{
    struct core_search *search = gathering->search;
    struct arena *arena = search->arena;
    struct string_list pids = coredumpctl_list(search->start.tv_sec, arena);
    for (size_t i = 0; i < pids.count; i++) {
        if (!map_mark_named(&gathering->fetched, pids.items[i], arena))
            continue;
        int64_t pid = strtoll(pids.items[i], NULL, 10);
        struct error ignored;
        SCOPED(file_close) const int fd = file_open_temporary(&ignored);
        if (fd >= 0 && coredumpctl_dump(pids.items[i], search->start.tv_sec, fd, arena)) {
            if (claim(search, fd, true, &pid))
                add_kept(search, core_keeping_copy(fd, name_for_core(".", pid, arena), arena), pid,
                         "came from systemd");
        } else if (process_tree_has(&search->tree, pid) != TRUTH_FALSE) {
            map_put(&search->found, (uint64_t)pid, search, arena);
            core_search_lose(
                search, arena_format(arena, "pid %" PRId64, pid),
                "crashed, but coredumpctl gives no core; see `coredumpctl info %" PRId64 "`", pid);
        }
    }
}

/* A wrapper such as `timeout` passes its child's signal on by dying of it, without a core. */
static bool lacks_core(const struct core_search *search, const struct death *death)
{
    return !map_get(&search->found, (uint64_t)death->pid) &&
           (death->dumped || !map_get(&search->bereaved, (uint64_t)death->pid));
}

static bool awaits_core(const struct core_search *search)
{
    for (size_t i = 0; i < search->death_count; i++)
        if (search->deaths[i]->dumped && lacks_core(search, search->deaths[i]))
            return true;
    return false;
}

/* The first `explained` are taken to be those whose files were lost. */
static void report_deaths(struct core_search *search, size_t explained)
{
    for (size_t i = 0; i < search->death_count; i++) {
        const struct death *death = search->deaths[i];
        if (!lacks_core(search, death))
            continue;
        if (death->dumped && explained > 0)
            explained--;
        else
            core_search_lose(search, arena_format(search->arena, "pid %" PRId64, death->pid),
                             "died of %s, %s; see `corewise doctor`",
                             death->signal ? signal_name(death->signal) : "a signal",
                             death->dumped ? "but its core was not found" : "and left no core");
    }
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

struct core_findings core_gathering_run(struct core_search *search, bool failed,
                                        struct string_list reserved)
{
    struct gathering gathering = {.search = search, .reserved = reserved};
    const struct core_settings *settings = &search->settings;
    bool asks_systemd =
        settings->route == ROUTE_SYSTEMD && program_on_path("coredumpctl", search->arena);
    bool may_lag = asks_systemd || settings->route == ROUTE_APPORT;
    for (uint64_t deadline = clock_milliseconds() + HANDLER_GRACE_MS;; poll(NULL, 0, RETRY_MS)) {
        if (!wait_for_writers(search))
            core_search_lose(
                search, "run",
                "a core is still being written, and is not waited for (LIMIT_SECONDS)");
        claim_files(&gathering);
        if (asks_systemd)
            fetch_from_systemd(&gathering);
        if (!may_lag || !awaits_core(search) || clock_milliseconds() > deadline)
            break;
    }
    if (core_watch_gap(search->watch) && !asks_systemd)
        core_search_lose(search, "run", "a crash may not have been seen: %s",
                         core_watch_gap(search->watch));
    if (failed && search->found.count == 0 && settings->route == ROUTE_FILE &&
        settings->is_relative) {
        core_watch_add(search->watch, "..", WATCH_TREE);
        claim_files(&gathering);
    }
    for (size_t i = 0; i < gathering.name_count; i++)
        keep_files_at(&gathering, gathering.names[i]);
    report_deaths(search, gathering.nameless_losses);
    return search->findings;
}
