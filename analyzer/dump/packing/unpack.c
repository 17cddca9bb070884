#include "dump/packing/unpack.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "base/heap.h"
#include "base/limits.h"
#include "base/sparse_copy.h"

enum {
    CHUNK_SIZE = 128 << 10,
    /* A read that misses brings in this much on either side, for the reads that will follow it. */
    NEIGHBOURHOOD = 1 << 20,
};

bool unpack_open(struct unpacker *unpacker, struct source *source, struct arena *arena,
                 struct error *err)
{
    *unpacker = (struct unpacker){.file = -1, .chunk = heap_resize(NULL, CHUNK_SIZE, 1)};
    return stream_open(&unpacker->stream, source, arena, err);
}

void unpack_close(struct unpacker *unpacker)
{
    stream_close(&unpacker->stream);
    file_close(&unpacker->file);
    free(unpacker->dropped);
    free(unpacker->chunk);
}

static bool is_dropped(const struct unpacker *unpacker, uint64_t offset)
{
    uint64_t chunk = offset / CHUNK_SIZE;
    return chunk / 64 < unpacker->dropped_words &&
           (unpacker->dropped[chunk / 64] >> chunk % 64 & 1);
}

void unpack_mark_bulk(struct unpacker *unpacker, uint64_t offset, uint64_t size)
{
    if (!stream_can_go_back(&unpacker->stream) || offset > LIMIT_UNPACKED_SIZE ||
        size > LIMIT_UNPACKED_SIZE - offset)
        return;
    if (!unpacker->dropped) {
        unpacker->dropped_words = LIMIT_UNPACKED_SIZE / CHUNK_SIZE / 64;
        unpacker->dropped = heap_zeroed(unpacker->dropped_words, sizeof *unpacker->dropped);
    }
    uint64_t first = (larger_of(offset, unpacker->size) + CHUNK_SIZE - 1) / CHUNK_SIZE;
    for (uint64_t chunk = first; chunk < (offset + size) / CHUNK_SIZE; chunk++)
        unpacker->dropped[chunk / 64] |= UINT64_C(1) << chunk % 64;
}

static bool cannot_write(const struct unpacker *unpacker, struct error *err)
{
    return error_set(
        err, ERROR_UNREADABLE,
        "%s: cannot unpack it into the temporary folder: %s; set TMPDIR to a folder with room",
        unpacker->stream.source->path, strerror(errno));
}

static bool write_sparsely(struct unpacker *unpacker, uint64_t offset, size_t size,
                           struct error *err)
{
    return sparse_write(unpacker->file, offset, (struct bytes){unpacker->chunk, size}) ||
           cannot_write(unpacker, err);
}

static bool open_file(struct unpacker *unpacker, struct error *err)
{
    struct error cause;
    if (unpacker->file < 0)
        unpacker->file = file_open_temporary(&cause);
    return unpacker->file >= 0 || error_set(err, ERROR_UNREADABLE, "%s: cannot unpack it: %s",
                                            unpacker->stream.source->path, cause.message);
}

bool unpack_reach(struct unpacker *unpacker, uint64_t end, struct error *err)
{
    struct stream *stream = &unpacker->stream;
    if (unpacker->size >= end || unpacker->end != STREAM_GOES_ON)
        return true;
    if (end > LIMIT_UNPACKED_SIZE)
        return error_set(
            err, ERROR_LIMIT,
            "%s: would unpack to more than %" PRIu64
            " GiB; unpack it first, as a plain file has no such limit (LIMIT_UNPACKED_SIZE)",
            stream->source->path, LIMIT_UNPACKED_SIZE / GIB(1));
    if (!open_file(unpacker, err))
        return false;
    while (stream->position < end && stream->state == STREAM_GOES_ON) {
        uint64_t offset = stream->position;
        bool is_bulk = is_dropped(unpacker, offset);
        if (is_bulk)
            stream_offer_checkpoint(stream);
        size_t got;
        if (!stream_read(stream, unpacker->chunk, CHUNK_SIZE, &got, err) ||
            (!is_bulk && !write_sparsely(unpacker, offset, got, err)))
            return false;
    }
    unpacker->size = stream->position;
    unpacker->end = stream->state;
    return ftruncate(unpacker->file, (off_t)unpacker->size) == 0 || cannot_write(unpacker, err);
}

/* Once the repeats add up to the whole core, all that is passed is kept. That bounds the work at
 * about three passes, however the reads fall. */
static bool unpack_again(struct unpacker *unpacker, uint64_t missed, struct error *err)
{
    struct stream *stream = &unpacker->stream;
    bool keep_all = unpacker->repeated_size >= unpacker->size;
    uint64_t end = smaller_of(missed + NEIGHBOURHOOD, unpacker->size);
    if (!stream_seek_before(stream, missed, err))
        return false;
    while (stream->position < end) {
        uint64_t offset = stream->position;
        size_t got;
        if (!stream_read(stream, unpacker->chunk, CHUNK_SIZE, &got, err))
            return false;
        if (got < smaller_of(CHUNK_SIZE, unpacker->size - offset))
            return error_set(err, ERROR_UNREADABLE, "%s: changed while it was being read",
                             stream->source->path);
        unpacker->repeated_size += got;
        if (!is_dropped(unpacker, offset) || (!keep_all && offset + NEIGHBOURHOOD < missed))
            continue;
        if (!write_sparsely(unpacker, offset, got, err))
            return false;
        unpacker->dropped[offset / CHUNK_SIZE / 64] &= ~(UINT64_C(1) << offset / CHUNK_SIZE % 64);
    }
    return true;
}

bool unpack_fetch(struct unpacker *unpacker, uint64_t offset, uint64_t size, struct error *err)
{
    for (uint64_t at = offset - offset % CHUNK_SIZE; at < offset + size; at += CHUNK_SIZE)
        if (is_dropped(unpacker, at) && !unpack_again(unpacker, at, err))
            return false;
    return true;
}
