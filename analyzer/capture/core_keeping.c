#include "capture/core_keeping.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/sparse_copy.h"
#include "base/strings.h"

enum { NAMES_TRIED = 1000 };

static const char *numbered(const char *wanted, int n, struct arena *arena)
{
    return n == 1 ? wanted : arena_format(arena, "%s.%d", wanted, n);
}

static int create(const char *path)
{
    return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

static bool copy_link(int fd, const char *path)
{
    char target[PATH_MAX] = {0};
    return readlinkat(fd, "", target, sizeof target - 1) > 0 && symlink(target, path) == 0;
}

static bool copy_to(int fd, const char *path)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return false;
    if (S_ISLNK(status.st_mode))
        return copy_link(fd, path);
    SCOPED(file_close) const int copy = create(path);
    if (copy < 0)
        return false;
    if (!sparse_copy((struct file_span){fd, 0, (uint64_t)status.st_size}, copy)) {
        unlink(path);
        return false;
    }
    fchmod(copy, status.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
    futimens(copy, (struct timespec[]){status.st_atim, status.st_mtim});
    return true;
}

const char *core_keeping_copy(int fd, const char *wanted, struct arena *arena)
{
    const char *name = path_basename(wanted);
    const char *places[] = {wanted, path_join(".", name, arena),
                            path_join(temporary_folder(), name, arena)};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        for (int n = 1; n <= NAMES_TRIED; n++) {
            const char *path = numbered(places[i], n, arena);
            if (copy_to(fd, path))
                return path;
            if (errno != EEXIST)
                break;
        }
    }
    return NULL;
}

const char *core_keeping_move(const char *path, const char *wanted, struct arena *arena)
{
    for (int n = 1; n <= NAMES_TRIED; n++) {
        const char *target = numbered(wanted, n, arena);
        SCOPED(file_close) const int placeholder = create(target);
        if (placeholder >= 0 && rename(path, target) == 0)
            return target;
        if (placeholder >= 0)
            unlink(target);
        if (placeholder >= 0 || errno != EEXIST)
            break;
    }
    return NULL;
}
