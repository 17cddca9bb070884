#include "base/staged_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/strings.h"

struct staged_file {
    struct arena *arena;
    int fd;
    const char *path;    /* NULL when written directly */
    const char *staging; /* the name that it has for a moment, or until committed if `named` */
    bool named;
};

static void open_staging(struct staged_file *file, const char *path, mode_t mode)
{
    char resolved[PATH_MAX];
    file->path = arena_string(file->arena, realpath(path, resolved) ? resolved : path);
    const char *folder = path_folder(file->path, file->arena);
    file->staging = arena_format(file->arena, "%s/.corewise-%d-%p", folder, getpid(), (void *)file);
    /* Giving a nameless file a name needs /proc, and not every file system has such files. */
    if (access("/proc/self/fd", F_OK) == 0)
        file->fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    if (file->fd < 0) {
        file->fd = open(file->staging, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
        file->named = file->fd >= 0;
    }
}

static struct staged_file *staged_file_new(void)
{
    struct arena *arena = arena_open();
    struct staged_file *file = ARENA_NEW(arena, struct staged_file);
    *file = (struct staged_file){.arena = arena, .fd = -1};
    return file;
}

struct staged_file *staged_file_create(const char *path, mode_t mode)
{
    struct staged_file *file = staged_file_new();
    struct stat old;
    if (lstat(path, &old) == 0)
        errno = EEXIST;
    else
        open_staging(file, path, mode);
    if (file->fd >= 0)
        return file;
    staged_file_close(file);
    return NULL;
}

struct staged_file *staged_file_open(const char *path)
{
    struct staged_file *file = staged_file_new();
    struct stat old;
    bool exists = stat(path, &old) == 0;
    bool is_descriptor =
        string_starts_with(path, "/dev/std") || string_starts_with(path, "/dev/fd/");
    if (exists && (!S_ISREG(old.st_mode) || is_descriptor))
        file->fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
    else if (!exists || access(path, W_OK) == 0)
        open_staging(file, path, 0666);
    if (file->fd < 0) {
        staged_file_close(file);
        return NULL;
    }
    if (exists && file->path)
        fchmod(file->fd, old.st_mode & 0777);
    return file;
}

int staged_file_descriptor(const struct staged_file *file)
{
    return file->fd;
}

bool staged_file_commit(struct staged_file *file)
{
    if (!file->path)
        return true;
    if (!file->named) {
        const char *self = arena_format(file->arena, "/proc/self/fd/%d", file->fd);
        if (linkat(AT_FDCWD, self, AT_FDCWD, file->staging, AT_SYMLINK_FOLLOW) != 0)
            return false;
        file->named = true;
    }
    /* A network file system may report a full disk only now. */
    int closed = close(file->fd);
    file->fd = -1;
    if (closed != 0 || rename(file->staging, file->path) != 0)
        return false;
    file->named = false;
    return true;
}

void staged_file_close(struct staged_file *file)
{
    int saved = errno;
    file_close(&file->fd);
    if (file->named)
        unlink(file->staging);
    arena_close(file->arena);
    errno = saved;
}
