#include "base/file.h"
#include "base/decode.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/source.h"

void file_close(const int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    errno = saved;
}

static bool is_regular(const struct stat *status)
{
    if (!S_ISREG(status->st_mode))
        errno = S_ISDIR(status->st_mode) ? EISDIR : EINVAL;
    return S_ISREG(status->st_mode);
}

int file_open_regular(const char *path, struct stat *status)
{
    struct stat unwanted;
    status = status ? status : &unwanted;
    /* Merely opening a device can act on it, so look first; and again after, in case of a swap. */
    if (stat(path, status) != 0 || !is_regular(status))
        return -1;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0 || (fstat(fd, status) == 0 && is_regular(status)))
        return fd;
    file_close(&fd);
    return -1;
}

struct file_span file_open_span(const char *path)
{
    struct stat status;
    const int fd = file_open_regular(path, &status);
    return (struct file_span){fd, 0, fd < 0 ? 0 : (uint64_t)status.st_size};
}

void file_span_close(const struct file_span *file)
{
    file_close(&file->fd);
}

int file_duplicate(int fd)
{
    return fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

size_t file_read_at(int fd, uint64_t offset, void *out, size_t size)
{
    size_t done = 0;
    while (done < size && offset + done <= INT64_MAX) {
        ssize_t got = pread(fd, (char *)out + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            break;
    }
    return done;
}

bool file_may_retry(int fd, short events)
{
    if (errno == EAGAIN)
        return poll(&(struct pollfd){.fd = fd, .events = events}, 1, -1) >= 0 || errno == EINTR;
    return errno == EINTR;
}

bool file_write_all(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)data + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (!file_may_retry(fd, POLLOUT))
            return false;
    }
    return true;
}

const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

int file_open_temporary(struct error *err)
{
    const char *folder = temporary_folder();
    int fd = open(folder, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0 && (errno == EOPNOTSUPP || errno == EISDIR)) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/corewise-XXXXXX", folder);
        fd = mkostemp(path, O_CLOEXEC);
        if (fd >= 0)
            unlink(path);
    }
    if (fd < 0)
        error_set(err, ERROR_UNREADABLE, "cannot make a temporary file in %s: %s; set TMPDIR",
                  folder, strerror(errno));
    return fd;
}

char *file_read_text(const char *path, struct limit limit, struct arena *arena, struct error *err)
{
    SCOPED(source_close) struct source source;
    struct bytes raw = {0};
    if (!source_open_any(&source, path, err) || !source_read_rest(&source, limit, arena, &raw, err))
        return NULL;
    return decode_text(raw, DECODE_AS_SAVED, arena);
}
