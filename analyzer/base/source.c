#include "base/source.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <unistd.h>

#include "base/heap.h"
#include "base/text.h"

static bool read_fully(const struct source *source, uint64_t offset, uint8_t *out, size_t size,
                       size_t *got, struct error *err)
{
    *got = 0;
    if (source->is_part)
        size = (size_t)smaller_of(size, source->size - smaller_of(offset, source->size));
    if (source->ahead.size && offset - source->head_size < source->ahead.size) {
        *got = (size_t)smaller_of(size, source->ahead.size - (offset - source->head_size));
        memcpy(out, source->ahead.data + (offset - source->head_size), *got);
    }
    while (*got < size && source->fd >= 0) {
        ssize_t count = source->seekable ? pread(source->fd, out + *got, size - *got,
                                                 (off_t)(source->start + offset + *got))
                                         : read(source->fd, out + *got, size - *got);
        if (count == 0)
            break;
        if (count > 0)
            *got += (size_t)count;
        else if (!file_may_retry(source->fd, POLLIN))
            return error_from_errno(err, ERROR_UNREADABLE, source->path);
    }
    return true;
}

static bool check_type(const char *path, mode_t mode, struct error *err)
{
    if (S_ISDIR(mode))
        return error_set(err, ERROR_NOT_A_CRASH, "%s: is a folder, not a file", path);
    if (!S_ISREG(mode) && !S_ISFIFO(mode))
        return error_set(err, ERROR_NOT_A_CRASH, "%s: is a device or a socket, not a file", path);
    return true;
}

bool source_open_any(struct source *source, const char *path, struct error *err)
{
    source->path = path;
    source->position = source->start = source->head_size = 0;
    source->is_part = false;
    source->ahead = (struct bytes){0};
    bool standard_input = strcmp(path, "-") == 0;
    /* Without O_NONBLOCK, opening a FIFO that nobody writes to would never return. */
    source->fd = standard_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    if (source->fd < 0 || fstat(source->fd, &status) != 0)
        return error_from_errno(err, ERROR_UNREADABLE, path);
    if (!standard_input && !check_type(path, status.st_mode, err))
        return false;
    if (!standard_input && S_ISFIFO(status.st_mode))
        fcntl(source->fd, F_SETFL, 0);
    /* Files in /proc claim to be empty, and must be read like pipes. */
    source->seekable = S_ISREG(status.st_mode) && status.st_size > 0;
    source->size = source->seekable ? (uint64_t)status.st_size : 0;
    return read_fully(source, 0, source->head, sizeof source->head, &source->head_size, err);
}

bool source_open(struct source *source, const char *path, struct error *err)
{
    if (!source_open_any(source, path, err))
        return false;
    if (source->head_size == 0)
        return error_set(err, ERROR_NOT_A_CRASH, "%s: is empty", path);
    return true;
}

bool source_open_span(struct source *source, struct file_span file, const char *path,
                      struct error *err)
{
    *source = (struct source){path, file_duplicate(file.fd), .seekable = true, .start = file.start,
                              .size = file.size};
    struct stat status;
    if (source->fd < 0 || fstat(source->fd, &status) != 0)
        return error_from_errno(err, ERROR_UNREADABLE, path);
    source->is_part = file.start || file.size != (uint64_t)status.st_size;
    return read_fully(source, 0, source->head, sizeof source->head, &source->head_size, err);
}

struct source source_preview(struct source *source, size_t size)
{
    struct error ignored;
    if (!source->seekable && source->head_size == sizeof source->head) {
        uint8_t *ahead = heap_resize(NULL, size, 1);
        read_fully(source, source->head_size, ahead, size, &size, &ignored);
        source->ahead = (struct bytes){ahead, size};
    }
    struct source view = *source;
    view.position = 0;
    view.fd = source->seekable ? view.fd : -1;
    return view;
}

bool source_make_seekable(struct source *source, struct limit limit, struct error *err)
{
    if (source->seekable)
        return true;
    SCOPED(file_span_close) struct file_span copy = {.fd = file_open_temporary(err)};
    uint8_t chunk[64 * 1024];
    for (size_t got = sizeof chunk; got == sizeof chunk; copy.size += got) {
        if (copy.fd < 0 || !source_read(source, chunk, sizeof chunk, &got, err))
            return false;
        if (copy.size > limit.value)
            return error_set(err, ERROR_LIMIT, "%s: is larger than %" PRIu64 " MiB (%s)",
                             source->path, limit.value / MIB(1), limit.name);
        if (!file_write_all(copy.fd, chunk, got))
            return error_from_errno(err, ERROR_OUTPUT, "a temporary file");
    }
    source_close(source);
    return source_open_span(source, copy, source->path, err);
}

void source_close(struct source *source)
{
    free((void *)source->ahead.data);
    source->ahead = (struct bytes){0};
    file_close(&source->fd);
    source->fd = -1;
}

bool source_read(struct source *source, void *out, size_t size, size_t *got, struct error *err)
{
    size_t from_head = 0;
    if (source->position < source->head_size) {
        from_head = (size_t)smaller_of(size, source->head_size - source->position);
        memcpy(out, source->head + source->position, from_head);
    }
    size_t from_file = 0;
    bool ended = source->head_size < sizeof source->head;
    bool ok = ended || read_fully(source, source->position + from_head, (uint8_t *)out + from_head,
                                  size - from_head, &from_file, err);
    *got = from_head + from_file;
    source->position += *got;
    return ok;
}

bool source_read_rest(struct source *source, struct limit limit, struct arena *arena,
                      struct bytes *all, struct error *err)
{
    SCOPED(text_free) struct text content = {0};
    uint8_t chunk[16 * 1024];
    for (size_t got = sizeof chunk; got == sizeof chunk;) {
        if (!source_read(source, chunk, sizeof chunk, &got, err))
            return false;
        text_add_bytes(&content, chunk, got);
        if (content.length > limit.value || source->size > limit.value)
            return error_set(err, ERROR_LIMIT, "%s: is larger than %" PRIu64 " MiB (%s)",
                             source->path, limit.value / MIB(1), limit.name);
    }
    *all = (struct bytes){(const uint8_t *)text_copy(&content, arena), content.length};
    return true;
}
