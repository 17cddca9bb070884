#include "dump/packing/plain.h"

#include <inttypes.h>

#include "base/file.h"
#include "dump/packing/stream.h"

bool plain_is_packed(const struct source *source)
{
    return source->seekable && codec_recognise(source_head(source));
}

static bool copy_rest(struct stream *stream, struct source *plain, struct error *err)
{
    uint8_t chunk[16 * 1024];
    for (size_t got = sizeof chunk; got == sizeof chunk; plain->size += got) {
        if (plain->size > LIMIT_TEXT_SIZE)
            return error_set(err, ERROR_LIMIT,
                             "%s: unpacks to more than %" PRIu64 " MiB (LIMIT_TEXT_SIZE)",
                             plain->path, LIMIT_TEXT_SIZE / MIB(1));
        if (!stream_read(stream, chunk, sizeof chunk, &got, err))
            return false;
        if (!file_write_all(plain->fd, chunk, got))
            return error_from_errno(err, ERROR_OUTPUT, "a temporary file");
    }
    return true;
}

bool plain_unpack(struct source *source, bool (*wants_rest)(struct bytes head), bool *is_whole,
                  struct error *err)
{
    SCOPED(source_close) struct source packed = *source;
    packed.position = 0;
    *source =
        (struct source){.path = packed.path, .fd = file_open_temporary(err), .seekable = true};
    if (source->fd < 0)
        return false;
    SCOPED(arena_close) struct arena *arena = arena_open();
    SCOPED(stream_close) struct stream stream;
    if (!stream_open(&stream, &packed, arena, err) ||
        !stream_read(&stream, source->head, sizeof source->head, &source->head_size, err))
        return false;
    source->size = source->head_size;
    if (!file_write_all(source->fd, source->head, source->head_size))
        return error_from_errno(err, ERROR_OUTPUT, "a temporary file");
    bool ok = !wants_rest(source_head(source)) || copy_rest(&stream, source, err);
    *is_whole = stream.state == STREAM_GOES_ON || stream.state == STREAM_COMPLETE;
    return ok;
}
