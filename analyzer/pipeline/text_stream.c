#include "pipeline/text_stream.h"

#include <inttypes.h>

#include "base/decode.h"
#include "base/map.h"
#include "text/sieve.h"
#include "text/unwrap.h"

/* The first piece is read whole, so an ordinary ticket never meets the sieve. */
#define FIRST_PIECE MIB(1)
#define PIECE MIB(1)

struct text_stream {
    struct source *source;
    const struct text_visitor *visitor;
    struct text raw;  /* read, but not yet decoded */
    struct text kept; /* from the end of the last crash that was given */
    size_t split_at;  /* the length at which it is next searched for crashes */
    size_t given;
    bool has_ended;
    struct arena *lasting;
    struct map identities;
};

static void stream_free(struct text_stream *stream)
{
    text_free(&stream->raw);
    text_free(&stream->kept);
    arena_close(stream->lasting);
}
SCOPED_VALUE(stream_free, struct text_stream)

static bool too_long(const struct text_stream *stream, struct error *err)
{
    return error_set(err, ERROR_LIMIT,
                     "%s: one crash or report in it is larger than %" PRIu64
                     " MiB (LIMIT_TEXT_SIZE)",
                     stream->source->path, LIMIT_TEXT_SIZE / MIB(1));
}

static bool fill(struct text_stream *stream, size_t size, struct error *err)
{
    size_t got = 0;
    if (!source_read(stream->source, text_reserve(&stream->raw, size), size, &got, err))
        return false;
    text_extend(&stream->raw, got);
    stream->has_ended = got < size;
    return stream->raw.length <= LIMIT_TEXT_SIZE || too_long(stream, err);
}

static bool fill_all(struct text_stream *stream, struct error *err)
{
    if (stream->source->size > LIMIT_TEXT_SIZE)
        return too_long(stream, err);
    while (!stream->has_ended)
        if (!fill(stream, PIECE, err))
            return false;
    return true;
}

static struct bytes raw_bytes(const struct text_stream *stream)
{
    return (struct bytes){(const uint8_t *)stream->raw.data, stream->raw.length};
}

/* As far as the last whole line. */
static char *take_lines(struct text_stream *stream, struct arena *arena)
{
    struct bytes raw = raw_bytes(stream);
    const uint8_t *last = stream->has_ended ? NULL : memrchr(raw.data, '\n', raw.size);
    raw.size = last ? (size_t)(last + 1 - raw.data) : raw.size;
    char *text = decode_text(raw, DECODE_AS_SHOWN, arena);
    text_drop_start(&stream->raw, raw.size);
    return text;
}

/* Crashes with the very same text are numbered, so that each counts. */
static const char *unique_identity(struct text_stream *stream, uint64_t hash, struct arena *arena)
{
    uint64_t *count = map_entry(&stream->identities, hash, sizeof *count, stream->lasting);
    return arena_format(arena, "%016" PRIx64, hash + (*count)++);
}

/* The last crash may go on in the next piece, so it waits. */
static bool give_parts(struct text_stream *stream, struct arena *arena, struct error *err)
{
    const struct text_visitor *visitor = stream->visitor;
    if (stream->kept.length < stream->split_at && !stream->has_ended)
        return true;
    const struct trace_parts parts =
        trace_split(text_string(&stream->kept), visitor->knowledge, arena);
    const size_t known = stream->given + parts.count;
    size_t used = 0;
    for (size_t i = 0; i + !stream->has_ended < parts.count; i++) {
        struct trace_part *part = &parts.items[i];
        part->identity = unique_identity(stream, part->hash, arena);
        part->is_crash |= stream->given > 0;
        used += strlen(part->text);
        if (!visitor->part(visitor->data, part, stream->given++, known, err))
            return false;
    }
    text_drop_start(&stream->kept, used);
    stream->split_at = 2 * stream->kept.length;
    return stream->kept.length <= LIMIT_TEXT_SIZE || too_long(stream, err);
}

bool text_stream_read(struct source *source, const struct text_visitor *visitor, struct error *err)
{
    SCOPED(stream_free) struct text_stream stream = {source, visitor, .lasting = arena_open()};
    SCOPED(arena_close) struct arena *arena = arena_open();
    if (!fill(&stream, FIRST_PIECE, err) ||
        (decode_is_utf16(raw_bytes(&stream)) && !fill_all(&stream, err)))
        return false;
    if (saved_recognises(decode_text(raw_bytes(&stream), DECODE_AS_SHOWN, arena)))
        return fill_all(&stream, err) &&
               saved_read_text(decode_text(raw_bytes(&stream), DECODE_AS_SAVED, arena),
                               source->path, visitor->saved, err);
    char *text = take_lines(&stream, arena);
    unwrap_text(text);
    text_add(&stream.kept, text);
    SCOPED(sieve_close)
    struct sieve *sieve = stream.has_ended ? NULL : sieve_open(visitor->knowledge);
    while (!stream.has_ended) {
        if (!give_parts(&stream, arena, err) || !fill(&stream, PIECE, err))
            return false;
        arena_reset(arena);
        text = take_lines(&stream, arena);
        unwrap_text(text);
        sieve_pass(sieve, text, &stream.kept);
    }
    if (sieve)
        sieve_finish(sieve, &stream.kept);
    return give_parts(&stream, arena, err);
}
