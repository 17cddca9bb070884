#include "capture/core_watch.h"

#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/map.h"
#include "dump/dump.h"

enum { HEAD_SIZE = 64, ELF_TYPE_AT = 16, ELF_CORE = 4 };

struct folder {
    const char *path;
    bool whole_tree;
};

struct held {
    const char *path;
    int fd; /* -1 once it has turned out to be no core */
    struct stat status;
};

struct core_watch {
    struct arena *arena;
    struct string_list globs;
    struct timespec start;
    int notify;
    struct folder **folders;
    size_t folder_count;
    struct map folders_by_inode;
    struct map folders_by_watch;
    struct held **held;
    size_t held_count;
    struct map held_by_inode;
};

struct core_watch *core_watch_open(struct string_list globs)
{
    struct arena *arena = arena_open();
    struct core_watch *watch = ARENA_NEW(arena, struct core_watch);
    watch->arena = arena;
    watch->globs = globs;
    clock_gettime(CLOCK_REALTIME_COARSE, &watch->start);
    watch->notify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    return watch;
}

void core_watch_close(struct core_watch *watch)
{
    for (size_t i = 0; i < watch->held_count; i++)
        file_close(&watch->held[i]->fd);
    file_close(&watch->notify);
    arena_close(watch->arena);
}

int core_watch_descriptor(const struct core_watch *watch)
{
    return watch->notify;
}

bool core_watch_is_full(const struct core_watch *watch)
{
    return watch->folder_count >= LIMIT_WATCHED_FOLDERS;
}

static uint64_t key_of(const struct stat *status)
{
    return (uint64_t)status->st_ino ^ (uint64_t)status->st_dev << 44;
}

static bool has_core_name(const struct core_watch *watch, const char *name)
{
    for (size_t i = 0; i < watch->globs.count; i++)
        if (fnmatch(watch->globs.items[i], name, 0) == 0)
            return true;
    return false;
}

/* A file that is still empty may yet become one. */
static bool could_be_core(int fd, bool finished)
{
    uint8_t head[HEAD_SIZE];
    size_t size = file_read_at(fd, 0, head, sizeof head);
    if (size < sizeof head)
        return !finished;
    if (memcmp(head, "\177ELF", 4) == 0)
        return head[ELF_TYPE_AT] + head[ELF_TYPE_AT + 1] == ELF_CORE;
    return dump_recognises((struct bytes){head, size});
}

static void let_go(struct held *held)
{
    file_close(&held->fd);
    held->fd = -1;
}

/* Some file systems keep whole seconds, or a server's time, so a second's grace is given here.
 * Whose core it is gets checked later. */
static void consider(struct core_watch *watch, const char *folder, const char *name, bool finished)
{
    if (!has_core_name(watch, name))
        return;
    const char *path = path_join(folder, name, watch->arena);
    struct stat status;
    int fd = file_open_regular(path, &status);
    if (fd < 0)
        return;
    struct held *held = map_get(&watch->held_by_inode, key_of(&status));
    bool is_held = held && held->fd >= 0;
    bool wanted = status.st_mtime >= watch->start.tv_sec - 1 && could_be_core(fd, finished);
    if (is_held && !wanted)
        let_go(held);
    if (is_held)
        held->path = path;
    if (is_held || !wanted) {
        file_close(&fd);
        return;
    }
    held = arena_copy(watch->arena, &(struct held){path, fd, status}, sizeof *held);
    map_put(&watch->held_by_inode, key_of(&status), held, watch->arena);
    *ARENA_PUSH(watch->arena, watch->held, watch->held_count) = held;
}

/* NULL if there is nothing new to look at. */
static struct folder *enlist(struct core_watch *watch, const char *path, bool whole_tree)
{
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return NULL;
    struct folder *folder = map_get(&watch->folders_by_inode, key_of(&status));
    bool is_known = folder && string_equal(folder->path, path);
    if (!is_known && core_watch_is_full(watch))
        return NULL;
    bool is_news = !is_known || whole_tree > folder->whole_tree;
    if (!folder) {
        folder = ARENA_NEW(watch->arena, struct folder);
        map_put(&watch->folders_by_inode, key_of(&status), folder, watch->arena);
        *ARENA_PUSH(watch->arena, watch->folders, watch->folder_count) = folder;
    }
    if (!is_known)
        folder->path = arena_string(watch->arena, path);
    folder->whole_tree |= whole_tree;

    /* A folder that was deleted and made again may have its old inode, but not its old watch. */
    int id = inotify_add_watch(watch->notify, path, IN_CREATE | IN_CLOSE_WRITE | IN_MOVED_TO);
    if (id >= 0 && !map_get(&watch->folders_by_watch, (uint64_t)id)) {
        map_put(&watch->folders_by_watch, (uint64_t)id, folder, watch->arena);
        is_news = true;
    }
    return is_news ? folder : NULL;
}

static bool is_worth_entering(const struct dirent *entry)
{
    return (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) &&
           !string_equal(entry->d_name, ".") && !string_equal(entry->d_name, "..") &&
           !string_equal(entry->d_name, ".git") && !string_equal(entry->d_name, "proc") &&
           !string_equal(entry->d_name, "sys");
}

/* Breadth first, so that the limit cuts off the remotest folders. */
static void scan(struct core_watch *watch, struct folder *top, bool finished)
{
    SCOPED(arena_close) struct arena *arena = arena_open();
    struct folder **queue = NULL;
    size_t count = 0;
    *ARENA_PUSH(arena, queue, count) = top;
    for (size_t i = 0; i < count; i++) {
        const struct folder *folder = queue[i];
        DIR *listing = opendir(folder->path);
        for (const struct dirent *entry; listing && (entry = readdir(listing));) {
            if (entry->d_type == DT_REG || entry->d_type == DT_UNKNOWN)
                consider(watch, folder->path, entry->d_name, finished);
            struct folder *inner =
                folder->whole_tree && is_worth_entering(entry)
                    ? enlist(watch, path_join(folder->path, entry->d_name, arena), true)
                    : NULL;
            if (inner)
                *ARENA_PUSH(arena, queue, count) = inner;
        }
        if (listing)
            closedir(listing);
    }
}

void core_watch_add(struct core_watch *watch, const char *folder, enum watch_reach reach)
{
    char path[PATH_MAX];
    struct folder *added = realpath(folder, path) ? enlist(watch, path, reach == WATCH_TREE) : NULL;
    if (added)
        scan(watch, added, false);
}

void core_watch_update(struct core_watch *watch)
{
    _Alignas(struct inotify_event) char events[16 << 10];
    for (ssize_t size; (size = read(watch->notify, events, sizeof events)) > 0;) {
        for (const char *at = events; at < events + size;) {
            const struct inotify_event *event = (const void *)at;
            at += sizeof *event + event->len;
            const struct folder *folder = map_get(&watch->folders_by_watch, (uint64_t)event->wd);
            if (folder && event->len && (event->mask & IN_ISDIR))
                core_watch_add(watch, path_join(folder->path, event->name, watch->arena),
                               WATCH_TREE);
            else if (folder && event->len)
                consider(watch, folder->path, event->name, !(event->mask & IN_CREATE));
        }
    }
}

const struct watched_core *core_watch_collect(struct core_watch *watch, size_t *count)
{
    core_watch_update(watch);
    for (size_t i = 0; i < watch->folder_count; i++)
        scan(watch, watch->folders[i], true);

    struct watched_core *cores = NULL;
    *count = 0;
    for (size_t i = 0; i < watch->held_count; i++) {
        const struct held *held = watch->held[i];
        struct stat now;
        if (held->fd >= 0 && could_be_core(held->fd, true))
            *ARENA_PUSH(watch->arena, cores, *count) = (struct watched_core){
                held->path, held->fd,
                stat(held->path, &now) != 0 || key_of(&now) != key_of(&held->status)};
    }
    return cores;
}
