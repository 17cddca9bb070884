#include "dump/packing/stream.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/heap.h"
#include "base/limits.h"

enum {
    BUFFER_SIZE = 256 << 10,
    /* Checkpoints lie this many times their own size apart, which bounds what they cost. */
    CHECKPOINT_SPACING = 24,
    SMALLEST_SPACING = 8 << 20,
};

struct checkpoint {
    uint64_t position, source_position;
    uint64_t file_offset;
    size_t block_count;
    bool between_frames;
};

static bool refill(struct stream *stream, struct error *err)
{
    size_t left = stream->input.size;
    memmove(stream->buffer, stream->input.data, left);
    /* The first read is short: most inputs that are no core end there. */
    size_t room = (stream->source->position ? BUFFER_SIZE : SOURCE_HEAD_SIZE) - left;
    size_t got = 0;
    bool ok = stream->apport ? apport_read(stream->apport, stream->buffer + left, room, &got, err)
                             : source_read(stream->source, stream->buffer + left, room, &got, err);
    stream->input = (struct bytes){stream->buffer, left + got};
    return ok;
}

bool stream_open(struct stream *stream, struct source *source, struct arena *arena,
                 struct error *err)
{
    *stream = (struct stream){.source = source, .checkpoint_file = -1};
    stream->input.data = stream->buffer = heap_resize(NULL, BUFFER_SIZE, 1);
    if (apport_recognises(source_head(source))) {
        stream->apport = apport_open(source, arena, err);
        if (!stream->apport)
            return false;
    }
    if (!refill(stream, err))
        return false;
    const struct codec *codec = codec_recognise(stream->input);
    struct error cause;
    if (!codec_open(&stream->decoder, codec ? codec : &codec_none, arena, &cause))
        return error_set(err, cause.kind, "%s: %s", source->path, cause.message);
    if (!stream->decoder.codec->reset(&stream->decoder))
        heap_exhausted();
    return true;
}

void stream_close(struct stream *stream)
{
    codec_close(&stream->decoder);
    file_close(&stream->checkpoint_file);
    free(stream->buffer);
    *stream = (struct stream){.checkpoint_file = -1};
}

/* What follows the last frame and is no frame, such as padding, is ignored. */
static void start_next_frame(struct stream *stream)
{
    struct decoder *decoder = &stream->decoder;
    stream->between_frames = false;
    if (!codec_continues(decoder, stream->input))
        stream->state = STREAM_COMPLETE;
    else if (!decoder->codec->reset(decoder))
        stream->state = STREAM_DAMAGED;
}

static void step(struct stream *stream, struct codec_buffers *transfer)
{
    size_t room = transfer->room;
    transfer->input = stream->input;
    enum step_result result = stream->decoder.codec->step(&stream->decoder, transfer);
    bool stuck = transfer->room == room && transfer->input.size == stream->input.size;
    stream->input = transfer->input;
    if (result == STEP_ENDED_FRAME)
        stream->between_frames = true;
    else if (result == STEP_FAILED)
        stream->state = STREAM_DAMAGED;
    else if (stuck)
        stream->state = stream->input.size ? STREAM_DAMAGED : STREAM_CUT;
}

bool stream_read(struct stream *stream, uint8_t *out, size_t size, size_t *got, struct error *err)
{
    struct codec_buffers transfer = {.room = size};
    transfer.output = out;
    while (transfer.room > 0 && stream->state == STREAM_GOES_ON) {
        if (stream->input.size < CODEC_MAGIC_SIZE && !refill(stream, err))
            return false;
        if (stream->between_frames)
            start_next_frame(stream);
        else
            step(stream, &transfer);
    }
    *got = size - transfer.room;
    stream->position += *got;
    if (stream->decoder.over_memory_limit)
        return error_set(err, ERROR_LIMIT,
                         "%s: unpacking it needs more than %" PRIu64
                         " GiB of memory (LIMIT_DECODER_MEMORY)",
                         stream->source->path, LIMIT_DECODER_MEMORY / GIB(1));
    return true;
}

bool stream_can_go_back(const struct stream *stream)
{
    return stream->source->seekable && !stream->apport;
}

static bool save_blocks(struct stream *stream)
{
    struct error ignored;
    if (stream->checkpoint_file < 0)
        stream->checkpoint_file = file_open_temporary(&ignored);
    for (size_t i = 0; i < stream->decoder.block_count; i++) {
        const struct memory_block *block = &stream->decoder.blocks[i];
        if (!file_write_all(stream->checkpoint_file, block->data, block->size))
            return false;
        stream->checkpoint_file_size += block->size;
    }
    return true;
}

/* Data that compresses to almost nothing is quick to decode again, and must not fill the disk with
 * checkpoints, so there they grow ever farther apart. */
static bool checkpoint_pays(const struct stream *stream)
{
    size_t count = stream->checkpoint_count;
    struct checkpoint last = count ? stream->checkpoints[count - 1] : (struct checkpoint){0};
    uint64_t cost = stream->decoder.memory_size;
    if (stream->position < last.position + larger_of(CHECKPOINT_SPACING * cost, SMALLEST_SPACING))
        return false;
    return stream->source->position - last.source_position >= cost + BUFFER_SIZE ||
           stream->position - last.position >= last.position / 2;
}

void stream_offer_checkpoint(struct stream *stream)
{
    struct decoder *decoder = &stream->decoder;
    if (!decoder->is_in_blocks || stream->state != STREAM_GOES_ON || !checkpoint_pays(stream))
        return;
    struct checkpoint checkpoint = {
        .position = stream->position,
        .source_position = stream->source->position - stream->input.size,
        .file_offset = stream->checkpoint_file_size,
        .block_count = decoder->block_count,
        .between_frames = stream->between_frames,
    };
    /* Checkpoints only save time, so where there is no room for them we do without. */
    decoder->is_in_blocks = save_blocks(stream);
    if (decoder->is_in_blocks)
        *ARENA_PUSH(decoder->arena, stream->checkpoints, stream->checkpoint_count) = checkpoint;
}

static bool restore_blocks(struct stream *stream, const struct checkpoint *checkpoint)
{
    uint64_t offset = checkpoint->file_offset;
    for (size_t i = 0; i < checkpoint->block_count; i++) {
        const struct memory_block *block = &stream->decoder.blocks[i];
        if (file_read_at(stream->checkpoint_file, offset, block->data, block->size) != block->size)
            return false;
        offset += block->size;
    }
    return true;
}

bool stream_seek_before(struct stream *stream, uint64_t position, struct error *err)
{
    struct checkpoint best = {0};
    for (size_t i = 0; i < stream->checkpoint_count && stream->checkpoints[i].position <= position;
         i++)
        best = stream->checkpoints[i];
    if (best.position <= stream->position && stream->position <= position)
        return true;

    bool ready = best.position ? restore_blocks(stream, &best)
                               : stream->decoder.codec->reset(&stream->decoder);
    stream->state = ready ? STREAM_GOES_ON : STREAM_DAMAGED;
    stream->position = best.position;
    stream->between_frames = best.between_frames;
    stream->source->position = best.source_position;
    stream->input.size = 0;
    return ready || error_set(err, ERROR_UNREADABLE, "%s: cannot read back a temporary file",
                              stream->source->path);
}
