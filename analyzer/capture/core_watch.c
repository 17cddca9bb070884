#include "capture/core_watch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/map.h"
#include "dump/dump.h"

enum { HEAD_SIZE = 64, ELF_TYPE_AT = 16, ELF_CORE = 4, SAME_MOMENT_MS = 5 };

struct folder {
    const char *path;
    bool whole_tree;
    int watch_id;
    bool deleted;
};

struct held {
    struct watched_file file; /* its descriptor is -1 once it is let go, or if it is forbidden */
    struct stat status;
    bool is_new;
    bool announced; /* an event of its making has been counted */
};

struct core_watch {
    struct arena *arena;
    struct string_list globs;
    struct timespec start;
    int notify;
    int stop; /* an eventfd that ends the listener; -1 if there is none */
    pthread_t listener;
    pthread_mutex_t lock; /* on all of this, while there is a listener */
    struct folder **folders;
    size_t folder_count;
    size_t deleted_count; /* of those; a test suite may go through very many */
    struct map folders_by_inode;
    struct map folders_by_watch;
    struct held **held;
    size_t held_count;
    struct map held_by_inode;
    struct watched_name **names;
    size_t name_count;
    struct map names_by_path;
    struct map names_by_move; /* by the cookie that pairs the two events of a rename */
    const char *gap;
};

const char *core_watch_gap(const struct core_watch *watch)
{
    return watch->gap;
}

static uint64_t key_of(const struct stat *status)
{
    return (uint64_t)status->st_ino ^ (uint64_t)status->st_dev << 44;
}

static const char *glob_for(const struct core_watch *watch, const char *name)
{
    for (size_t i = 0; i < watch->globs.count; i++)
        if (fnmatch(watch->globs.items[i], name, 0) == 0)
            return watch->globs.items[i];
    return NULL;
}

/* A pattern such as "%e.%p" fits many a passing file, so its name alone makes none a core. */
static bool has_telling_name(const struct core_watch *watch, const char *path)
{
    return strpbrk(glob_for(watch, path_basename(path)),
                   "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") != NULL;
}

static struct watched_name *name_at(struct core_watch *watch, const char *path)
{
    struct watched_name *name = map_get_named(&watch->names_by_path, path);
    if (!name) {
        name = ARENA_NEW(watch->arena, struct watched_name);
        name->path = arena_string(watch->arena, path);
        map_put_named(&watch->names_by_path, name->path, name, watch->arena);
        *ARENA_PUSH(watch->arena, watch->names, watch->name_count) = name;
    }
    return name;
}

/* The kernel makes a core private, and leaves it empty if the disk is full or another crash takes
 * its name at once. */
static enum watched_kind kind_of(const struct held *held)
{
    uint8_t head[HEAD_SIZE];
    size_t size = file_read_at(held->file.fd, 0, head, sizeof head);
    if (size < sizeof head)
        return held->is_new && size == 0 &&
                       (held->status.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO) & ~0600U) == 0
                   ? WATCHED_UNWRITTEN
                   : WATCHED_OTHER_FILE;
    if (memcmp(head, "\177ELF", 4) == 0 ? head[ELF_TYPE_AT] + head[ELF_TYPE_AT + 1] != ELF_CORE
                                        : !dump_recognises((struct bytes){head, size}))
        return WATCHED_OTHER_FILE;
    return held->is_new ? WATCHED_NEW_CORE : WATCHED_OLD_CORE;
}

/* Half of the descriptors are left for new cores. A file that is no core is in danger only from a
 * pattern that is just its name. */
static bool is_worth_holding(const struct core_watch *watch, const struct held *held,
                             const char *path, bool finished)
{
    enum watched_kind kind = kind_of(held);
    if (kind == WATCHED_NEW_CORE || (held->is_new && !finished && held->status.st_size < HEAD_SIZE))
        return true;
    if (kind == WATCHED_UNWRITTEN)
        return has_telling_name(watch, path);
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    const char *name = path_basename(path);
    return (rlim_t)held->file.fd < limit.rlim_cur / 2 &&
           (kind == WATCHED_OLD_CORE || !strchr(glob_for(watch, name), '*'));
}

static void let_go(struct held *held)
{
    file_close(&held->file.fd);
    held->file.fd = -1;
}

/* Some file systems keep whole seconds, or a server's time, so a second's grace is given here.
 * Whose core it is gets checked later. */
static bool open_file(struct core_watch *watch, const char *path, struct held *held)
{
    if (lstat(path, &held->status) != 0)
        return false;
    bool is_link = S_ISLNK(held->status.st_mode);
    held->file.fd = is_link ? open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC)
                            : file_open_regular(path, &held->status);
    held->is_new = !is_link && held->status.st_mtime >= watch->start.tv_sec - 1;
    if (held->file.fd < 0 && errno == EACCES)
        held->file.kind = WATCHED_FORBIDDEN;
    else if (held->file.fd < 0 && errno == EMFILE)
        watch->gap = "there are more cores than files may be open; raise `ulimit -Hn`";
    return held->file.fd >= 0 || held->file.kind == WATCHED_FORBIDDEN;
}

enum occasion { ON_CREATION, ON_SIGHT, ON_COMPLETION };

/* Takes hold of the file at `path`, as one that had the name `first_path`. False if there is none,
 * or if its creation has been counted before. */
static bool consider(struct core_watch *watch, const char *path, const char *first_path,
                     enum occasion occasion)
{
    struct held found = {.announced = occasion == ON_CREATION};
    if (!open_file(watch, path, &found))
        return false;
    bool forbidden = found.file.kind == WATCHED_FORBIDDEN;
    bool wanted = forbidden
                      ? found.is_new && has_telling_name(watch, first_path)
                      : is_worth_holding(watch, &found, first_path, occasion == ON_COMPLETION);
    struct held *held = map_get(&watch->held_by_inode, key_of(&found.status));
    bool is_held =
        held && (held->file.fd >= 0 || (forbidden && held->file.kind == WATCHED_FORBIDDEN));
    if (is_held && wanted && path == first_path && !string_equal(held->file.name->path, path) &&
        found.status.st_nlink == 1) {
        found.announced |= held->announced; /* it, or its folder, was renamed */
        let_go(held);
        is_held = false;
    }
    if (is_held || !wanted) {
        file_close(&found.file.fd);
        if (!is_held)
            return true;
        bool was_announced = held->announced;
        held->announced |= found.announced;
        held->is_new = found.is_new;
        if (!wanted)
            let_go(held);
        return !was_announced || kind_of(held) == WATCHED_OTHER_FILE;
    }
    held = arena_copy(watch->arena, &found, sizeof found);
    struct watched_name *name = held->file.name = name_at(watch, first_path);
    map_put(&watch->held_by_inode, key_of(&held->status), held, watch->arena);
    *ARENA_PUSH(watch->arena, watch->held, watch->held_count) = held;
    *ARENA_PUSH(watch->arena, name->files, name->file_count) = &held->file;
    return true;
}

/* NULL if there is nothing new to look at. */
static struct folder *enlist(struct core_watch *watch, const char *path, bool whole_tree)
{
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return NULL;
    struct folder *folder = map_get(&watch->folders_by_inode, key_of(&status));
    bool is_known = folder && string_equal(folder->path, path);
    if (!is_known && watch->folder_count - watch->deleted_count >= LIMIT_WATCHED_FOLDERS) {
        watch->gap = "there are too many folders here to look for cores in them all "
                     "(LIMIT_WATCHED_FOLDERS); use an absolute core_pattern";
        return NULL;
    }
    bool is_news = !is_known || whole_tree > folder->whole_tree;
    if (!folder) {
        folder = ARENA_NEW(watch->arena, struct folder);
        map_put(&watch->folders_by_inode, key_of(&status), folder, watch->arena);
        *ARENA_PUSH(watch->arena, watch->folders, watch->folder_count) = folder;
    }
    if (!is_known)
        folder->path = arena_string(watch->arena, path);
    folder->whole_tree |= whole_tree;

    /* A folder that was deleted and made again may have its old inode, but not its old watch.
     * IN_DELETE stands between two creations of one name, which the kernel would merge. */
    int id =
        inotify_add_watch(watch->notify, path, IN_CREATE | IN_CLOSE_WRITE | IN_MOVE | IN_DELETE);
    if (id < 0 && errno == ENOSPC)
        watch->gap =
            "not every folder can be watched; raise the sysctl fs.inotify.max_user_watches";
    if (id >= 0 && !map_get(&watch->folders_by_watch, (uint64_t)id)) {
        map_put(&watch->folders_by_watch, (uint64_t)id, folder, watch->arena);
        watch->deleted_count -= folder->deleted;
        folder->deleted = false;
        folder->watch_id = id;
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
static void scan(struct core_watch *watch, struct folder *top, enum occasion occasion)
{
    SCOPED(arena_close) struct arena *arena = arena_open();
    struct folder **queue = NULL;
    size_t count = 0;
    *ARENA_PUSH(arena, queue, count) = top;
    for (size_t i = 0; i < count; i++) {
        const struct folder *folder = queue[i];
        SCOPED(closedir) DIR *listing = opendir(folder->path);
        for (const struct dirent *entry; listing && (entry = readdir(listing));) {
            if (entry->d_type != DT_DIR && glob_for(watch, entry->d_name)) {
                const char *path = path_join(folder->path, entry->d_name, arena);
                consider(watch, path, path, occasion);
            }
            struct folder *inner =
                folder->whole_tree && is_worth_entering(entry)
                    ? enlist(watch, path_join(folder->path, entry->d_name, arena), true)
                    : NULL;
            if (inner)
                *ARENA_PUSH(arena, queue, count) = inner;
        }
    }
}

static void add_folder(struct core_watch *watch, const char *folder, enum watch_reach reach)
{
    char path[PATH_MAX];
    struct folder *added = realpath(folder, path) ? enlist(watch, path, reach == WATCH_TREE) : NULL;
    if (added)
        scan(watch, added, ON_SIGHT);
}

/* The file that was missed under its first name may be found under its second. */
static void follow_rename(struct core_watch *watch, struct watched_name *from, const char *path)
{
    struct stat status;
    struct held *held =
        lstat(path, &status) == 0 ? map_get(&watch->held_by_inode, key_of(&status)) : NULL;
    if (held)
        held->file.renamed = true;
    if (from->missed && consider(watch, path, from->path, ON_CREATION))
        from->missed--;
}

static void note_creation(struct core_watch *watch, const char *path)
{
    bool caught = consider(watch, path, path, ON_CREATION);
    if (!has_telling_name(watch, path))
        return;
    struct watched_name *name = name_at(watch, path);
    uint64_t now = clock_milliseconds();
    name->missed += !caught;
    name->contested |= name->writers++ > 0 && now - name->made_at < SAME_MOMENT_MS;
    name->made_at = now;
}

static void take_event(struct core_watch *watch, const struct inotify_event *event)
{
    if (event->mask & IN_Q_OVERFLOW)
        watch->gap = "files came too fast to follow; raise the sysctl fs.inotify.max_queued_events";
    struct folder *folder = map_get(&watch->folders_by_watch, (uint64_t)event->wd);
    if (folder && (event->mask & IN_IGNORED) && folder->watch_id == event->wd) {
        folder->deleted = true;
        watch->deleted_count++;
    }
    if (!folder || !event->len || (event->mask & IN_DELETE))
        return;
    struct watched_name *from =
        event->mask & IN_MOVED_TO ? map_get(&watch->names_by_move, event->cookie) : NULL;
    if (!from && !(event->mask & IN_ISDIR) && !glob_for(watch, event->name))
        return;
    SCOPED(arena_close) struct arena *arena = arena_open();
    const char *path = path_join(folder->path, event->name, arena);
    if (event->mask & IN_ISDIR) {
        add_folder(watch, path, WATCH_TREE);
    } else if (event->mask & IN_CREATE) {
        note_creation(watch, path);
    } else if (event->mask & IN_MOVED_FROM) {
        map_put(&watch->names_by_move, event->cookie, name_at(watch, path), watch->arena);
    } else {
        struct watched_name *name = map_get_named(&watch->names_by_path, path);
        if (name && name->writers && (event->mask & IN_CLOSE_WRITE))
            name->writers--;
        if (from)
            follow_rename(watch, from, path);
        if (glob_for(watch, event->name))
            consider(watch, path, path, ON_COMPLETION);
    }
}

static void take_events(struct core_watch *watch)
{
    _Alignas(struct inotify_event) char events[16 << 10];
    for (ssize_t size; (size = read(watch->notify, events, sizeof events)) > 0;) {
        for (const char *at = events; at < events + size;) {
            const struct inotify_event *event = (const void *)at;
            at += sizeof *event + event->len;
            take_event(watch, event);
        }
    }
}

/* One core can follow another within a millisecond. A thread that does nothing else is woken
 * sooner on a busy machine than one that also reads /proc. */
static void *listen_for_files(void *data)
{
    struct core_watch *watch = data;
    struct pollfd sources[] = {{.fd = watch->stop, .events = POLLIN},
                               {.fd = watch->notify, .events = POLLIN}};
    while (poll(sources, COUNT_OF(sources), -1) < 0 || !sources[0].revents) {
        pthread_mutex_lock(&watch->lock);
        take_events(watch);
        pthread_mutex_unlock(&watch->lock);
    }
    return NULL;
}

static bool start_listening(struct core_watch *watch)
{
    sigset_t all;
    sigset_t usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    watch->stop = eventfd(0, EFD_CLOEXEC);
    if (watch->stop >= 0 && pthread_create(&watch->listener, NULL, listen_for_files, watch) != 0) {
        file_close(&watch->stop);
        watch->stop = -1;
    }
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return watch->stop >= 0;
}

static void stop_listening(struct core_watch *watch)
{
    if (watch->stop < 0)
        return;
    eventfd_write(watch->stop, 1);
    pthread_join(watch->listener, NULL);
    file_close(&watch->stop);
    watch->stop = -1;
}

struct core_watch *core_watch_open(struct string_list globs)
{
    struct arena *arena = arena_open();
    struct core_watch *watch = ARENA_NEW(arena, struct core_watch);
    watch->arena = arena;
    watch->globs = globs;
    clock_gettime(CLOCK_REALTIME_COARSE, &watch->start);
    pthread_mutex_init(&watch->lock, NULL);
    watch->notify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (watch->notify < 0)
        watch->gap = "no folder can be watched; raise the sysctl fs.inotify.max_user_instances";
    if (!start_listening(watch))
        watch->gap = "no thread can be started to watch for cores; raise `ulimit -u`";
    return watch;
}

void core_watch_close(struct core_watch *watch)
{
    stop_listening(watch);
    for (size_t i = 0; i < watch->held_count; i++)
        file_close(&watch->held[i]->file.fd);
    file_close(&watch->notify);
    pthread_mutex_destroy(&watch->lock);
    arena_close(watch->arena);
}

void core_watch_add(struct core_watch *watch, const char *folder, enum watch_reach reach)
{
    pthread_mutex_lock(&watch->lock);
    add_folder(watch, folder, reach);
    pthread_mutex_unlock(&watch->lock);
}

struct watched_name *const *core_watch_collect(struct core_watch *watch, size_t *count)
{
    stop_listening(watch);
    take_events(watch);
    for (size_t i = 0; i < watch->folder_count; i++)
        scan(watch, watch->folders[i], ON_COMPLETION);
    for (size_t i = 0; i < watch->held_count; i++) {
        struct held *held = watch->held[i];
        struct stat now;
        if (held->file.kind != WATCHED_FORBIDDEN)
            held->file.kind = held->file.fd < 0 ? WATCHED_OTHER_FILE : kind_of(held);
        held->file.displaced =
            lstat(held->file.name->path, &now) != 0 || key_of(&now) != key_of(&held->status);
    }
    *count = watch->name_count;
    return watch->names;
}
