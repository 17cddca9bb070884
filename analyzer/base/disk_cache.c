#include "base/disk_cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/sorted.h"
#include "base/staged_file.h"
#include "base/strings.h"

#define SUFFIX ".entry"
enum {
    LOCK_MILLISECONDS = 20000,
    POLL_MILLISECONDS = 5,
    STALE_SECONDS = 3600,
    PATH_SIZE = PATH_MAX + NAME_MAX + 2
};

static char folder[PATH_MAX];

void disk_cache_enable(void)
{
    const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (base && *base == '/')
        snprintf(folder, sizeof folder, "%s/corewise", base);
    else if (home && *home == '/')
        snprintf(folder, sizeof folder, "%s/.cache/corewise", home);
}

const char *disk_cache_folder(void)
{
    return *folder ? folder : NULL;
}

static const char *path_of(const char *name, const char *suffix, char path[PATH_SIZE])
{
    snprintf(path, PATH_SIZE, "%s/%s%s", folder, name, suffix);
    return path;
}

/* What another user could have written is not to be trusted. */
static bool is_private(const struct stat *status)
{
    return status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

int disk_cache_open(const char *name)
{
    char path[PATH_SIZE];
    struct stat status;
    const int fd = *folder ? file_open_regular(path_of(name, SUFFIX, path), &status) : -1;
    if (fd >= 0 && !is_private(&status)) {
        file_close(&fd);
        return -1;
    }
    if (fd >= 0)
        futimens(fd, (struct timespec[]){{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}});
    return fd;
}

void disk_cache_remove(const char *name)
{
    char path[PATH_SIZE];
    unlink(path_of(name, SUFFIX, path));
}

struct cache_entry {
    const char *path;
    struct stat status;
};

static int oldest_first(const void *a, const void *b)
{
    const struct timespec left = ((const struct cache_entry *)a)->status.st_atim,
                          right = ((const struct cache_entry *)b)->status.st_atim;
    return left.tv_sec != right.tv_sec
               ? (left.tv_sec > right.tv_sec) - (left.tv_sec < right.tv_sec)
               : (left.tv_nsec > right.tv_nsec) - (left.tv_nsec < right.tv_nsec);
}

struct cache_usage disk_cache_trim(uint64_t most)
{
    SCOPED(arena_close) struct arena *arena = arena_open();
    struct cache_entry *entries = NULL;
    struct cache_usage usage = {0};
    SCOPED(closedir) DIR *stream = *folder ? opendir(folder) : NULL;
    for (const struct dirent *found; stream && (found = readdir(stream));) {
        struct cache_entry entry = {.path = path_join(folder, found->d_name, arena)};
        if (lstat(entry.path, &entry.status) != 0 || !S_ISREG(entry.status.st_mode))
            continue;
        if (string_ends_with(entry.path, SUFFIX)) {
            *ARENA_PUSH(arena, entries, usage.entries) = entry;
            usage.size += (uint64_t)entry.status.st_size;
        } else if (most == 0 || time(NULL) - entry.status.st_mtime > STALE_SECONDS) {
            unlink(entry.path); /* a killed writer's */
        }
    }
    SORT(entries, usage.entries, oldest_first);
    for (size_t i = 0, count = usage.entries; i < count && (usage.size > most || most == 0); i++) {
        if (unlink(entries[i].path) == 0 || errno == ENOENT) { /* another writer was first */
            usage.size -= (uint64_t)entries[i].status.st_size;
            usage.entries--;
        }
    }
    return usage;
}

static bool make_folder(void)
{
    char path[PATH_MAX];
    memcpy(path, folder, sizeof path);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, S_IRWXU);
    }
    mkdir(folder, S_IRWXU);
    struct stat status;
    return stat(folder, &status) == 0 && is_private(&status);
}

static bool wait_for_lock(int fd)
{
    for (int waited = 0; flock(fd, LOCK_EX | LOCK_NB) != 0; waited += POLL_MILLISECONDS) {
        if (errno != EWOULDBLOCK || waited >= LOCK_MILLISECONDS)
            return false;
        usleep(POLL_MILLISECONDS * 1000);
    }
    return true;
}

static void write_entry(const char *name, uint64_t size, bool (*write)(void *data, int fd),
                        void *data)
{
    char path[PATH_SIZE];
    struct statvfs disk;
    disk_cache_trim(LIMIT_DISK_CACHE_SIZE - size);
    /* A cache is not worth the last of the disk. */
    if (statvfs(folder, &disk) != 0 || (uint64_t)disk.f_bavail * disk.f_frsize / 2 < size)
        return;
    disk_cache_remove(name);
    struct staged_file *file = staged_file_create(path_of(name, SUFFIX, path), S_IRUSR | S_IWUSR);
    if (!file)
        return;
    if (write(data, staged_file_descriptor(file)))
        staged_file_commit(file);
    staged_file_close(file);
}

int disk_cache_make(const char *name, uint64_t size, bool (*write)(void *data, int fd), void *data)
{
    char path[PATH_SIZE];
    if (!*folder || size >= LIMIT_DISK_CACHE_SIZE || !make_folder())
        return -1;
    SCOPED(file_close)
    const int lock = open(path_of(name, ".lock", path), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW,
                          S_IRUSR | S_IWUSR);
    if (lock < 0 || !wait_for_lock(lock))
        return -1;
    int fd = disk_cache_open(name);
    if (fd < 0) {
        write_entry(name, size, write, data);
        fd = disk_cache_open(name);
    }
    unlink(path);
    return fd;
}
