#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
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

int file_open_temporary(struct error *err)
{
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : "/tmp";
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

/* Passes over half a character, as where a file was cut. */
static struct bytes from_utf16(struct bytes raw, struct arena *arena)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return raw;
    char *in = (char *)raw.data;
    size_t room = 2 * raw.size;
    char *start = ARENA_ARRAY(arena, char, room);
    char *out = start;
    while (iconv(converter, &in, &raw.size, &out, &room) == (size_t)-1 && errno == EILSEQ) {
        in += 2;
        raw.size -= 2;
    }
    iconv_close(converter);
    return (struct bytes){(const uint8_t *)start, (size_t)(out - start)};
}

static bool has_at(struct bytes raw, size_t offset, const char *text)
{
    return bytes_start_with(bytes_slice(raw, offset, raw.size - offset), text, strlen(text));
}

char *file_decode_text(struct bytes raw, struct arena *arena)
{
    if (bytes_start_with(raw, "\xff\xfe", 2) || bytes_start_with(raw, "\xfe\xff", 2))
        raw = from_utf16(raw, arena);
    char *text = ARENA_ARRAY(arena, char, raw.size + 1);
    char *out = text;
    for (size_t i = 0; i < raw.size; i++) {
        uint8_t byte = raw.data[i];
        /* Files joined with cat have several marks, and each terminal on the way adds a CR. */
        if (byte == 0xef && has_at(raw, i, BYTE_ORDER_MARK) && (out == text || out[-1] == '\n'))
            i += strlen(BYTE_ORDER_MARK) - 1;
        else if (byte != '\r' || !(has_at(raw, i, "\r\n") || has_at(raw, i, "\r\r\n")))
            *out++ = (char)(byte == '\r' ? '\n' : byte == '\0' ? ' ' : byte);
    }
    return text;
}

char *file_read_text(const char *path, struct limit limit, struct arena *arena, struct error *err)
{
    SCOPED(source_close) struct source source;
    struct bytes raw = {0};
    if (!source_open_any(&source, path, err) || !source_read_rest(&source, limit, arena, &raw, err))
        return NULL;
    return file_decode_text(raw, arena);
}
