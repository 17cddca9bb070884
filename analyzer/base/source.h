/* One opened input, a file or a pipe, whose first bytes have been read to recognise it. */
#ifndef COREWISE_BASE_SOURCE_H
#define COREWISE_BASE_SOURCE_H

#include "base/file.h"

enum { SOURCE_HEAD_SIZE = 4096 };

struct source {
    const char *path; /* as the user gave it; "-" is standard input */
    int fd;
    bool seekable;        /* a regular file, which file_read_at() can read */
    bool is_part;         /* of an archive, so that the file holds other things too */
    uint64_t start, size; /* when seekable */
    struct bytes ahead;   /* what has been read of a pipe beyond its head */
    uint64_t position;    /* of source_read() */
    size_t head_size;
    uint8_t head[SOURCE_HEAD_SIZE];
};

/* Refuses a folder, a device and an empty input. Close it even after a failure. */
bool source_open(struct source *source, const char *path, struct error *err);
/* The same, but an empty input is no failure. */
bool source_open_any(struct source *source, const char *path, struct error *err);
/* Has a descriptor of its own. */
bool source_open_span(struct source *source, struct file_span file, const char *path,
                      struct error *err);
void source_close(struct source *source);
SCOPED_VALUE(source_close, struct source)

static inline struct bytes source_head(const struct source *source)
{
    return (struct bytes){source->head, source->head_size};
}

static inline struct file_span source_span(const struct source *source)
{
    return (struct file_span){source->fd, source->start, source->size};
}

/* A view from its first byte, not to be closed, that source_read() can use up without harm. Of a
 * pipe it shows `size` bytes beyond the head. Once, and before any reading. */
struct source source_preview(struct source *source, size_t size);
/* Copies a pipe, which must be unread, to a file with no name. */
bool source_make_seekable(struct source *source, struct limit limit, struct error *err);

/* Reads on, starting from the first byte, head included. `*got` is short only at the end. */
bool source_read(struct source *source, void *out, size_t size, size_t *got, struct error *err);
/* All that source_read() has not yet given. More bytes than the limit is ERROR_LIMIT. */
bool source_read_rest(struct source *source, struct limit limit, struct arena *arena,
                      struct bytes *all, struct error *err);

#endif
