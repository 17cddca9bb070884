#include "pipeline/log.h"

#include "base/decode.h"
#include "base/file.h"
#include "dump/packing/stream.h"

/* The first two bytes of a log are kept with its end, since they say whether it is UTF-16. */
enum { MARK_SIZE = 2 };

static struct log whole_lines(const char *text, bool is_cut, struct arena *arena)
{
    const char *first_end = is_cut ? strchr(text, '\n') : NULL;
    char *copy = arena_string(arena, first_end ? first_end + 1 : text);
    char *out = copy;
    for (const char *at = copy;; at++) {
        while ((!*at || *at == '\n') && out > copy && (out[-1] == ' ' || out[-1] == '\t'))
            out--;
        *out = *at;
        if (!*out++)
            return (struct log){copy, is_cut};
    }
}

struct log log_tail(const char *text, struct arena *arena)
{
    size_t length = strlen(text);
    bool is_cut = length > LIMIT_LOG_SIZE;
    return whole_lines(is_cut ? text + length - LIMIT_LOG_SIZE : text, is_cut, arena);
}

static uint64_t excess_of(uint64_t size)
{
    return size > LIMIT_LOG_SIZE ? (size - LIMIT_LOG_SIZE) / 2 * 2 : 0;
}

static struct log decoded(const uint8_t *raw, size_t size, bool is_cut, struct arena *arena)
{
    return whole_lines(decode_text((struct bytes){raw, size}, DECODE_AS_SHOWN, arena), is_cut,
                       arena);
}

static struct log read_end(struct file_span file, struct arena *arena)
{
    uint64_t skipped = excess_of(file.size);
    size_t wanted = (size_t)(file.size - skipped);
    uint8_t *raw = ARENA_ARRAY(arena, uint8_t, wanted);
    size_t got = file_read_at(file.fd, file.start, raw, smaller_of(MARK_SIZE, wanted));
    got += file_read_at(file.fd, file.start + skipped + got, raw + got, wanted - got);
    return decoded(raw, got, skipped > 0, arena);
}

static struct log read_to_end(struct stream *stream, struct arena *arena, struct error *err)
{
    const size_t room = 2 * LIMIT_LOG_SIZE;
    uint8_t *raw = ARENA_ARRAY(arena, uint8_t, room);
    size_t size = 0;
    for (size_t got; stream->state == STREAM_GOES_ON;) {
        if (!stream_read(stream, raw + size, room - size, &got, err))
            return (struct log){0};
        size_t excess = (size_t)excess_of(size + got);
        size += got - excess;
        if (excess)
            memmove(raw + MARK_SIZE, raw + MARK_SIZE + excess, size - MARK_SIZE);
    }
    if (stream->state == STREAM_COMPLETE)
        return decoded(raw, size, stream->position > size, arena);
    error_set(err, ERROR_DAMAGED, "%s: the log's %s data is %s, so its end cannot be read",
              stream->source->path, stream->decoder.codec->name,
              stream->state == STREAM_CUT ? "cut short" : "damaged");
    return (struct log){0};
}

/* What logs are also packed in, and a core given in a log's place. */
static const char *unreadable_form(struct bytes head)
{
    if (bytes_start_with(head, "PK\3\4", 4))
        return "a zip archive";
    return bytes_start_with(head, "\177ELF", 4) ? "an ELF file" : NULL;
}

static struct log read_source(struct source *source, struct arena *arena, struct error *err)
{
    const char *form = unreadable_form(source_head(source));
    if (form) {
        error_set(err, ERROR_UNREADABLE,
                  "%s: %s; a log must be text, plain or packed with gzip, zstd, xz, bzip2 or lz4",
                  source->path, form);
        return (struct log){0};
    }
    if (source->seekable && !codec_recognise(source_head(source)))
        return read_end(source_span(source), arena);
    SCOPED(stream_close) struct stream stream;
    return stream_open(&stream, source, arena, err) ? read_to_end(&stream, arena, err)
                                                    : (struct log){0};
}

struct log log_read(const char *path, struct arena *arena, struct error *err)
{
    SCOPED(source_close) struct source source;
    return source_open_any(&source, path, err) ? read_source(&source, arena, err) : (struct log){0};
}

struct log log_of_file(struct file_span file, const char *path, struct arena *arena)
{
    struct error ignored;
    SCOPED(source_close) struct source source;
    return source_open_span(&source, file, path, &ignored) ? read_source(&source, arena, &ignored)
                                                           : (struct log){0};
}

struct log log_beside(const char *core_path, struct arena *arena)
{
    const char *path = arena_format(arena, "%s.log", core_path);
    SCOPED(file_span_close) const struct file_span file = file_open_span(path);
    return file.fd < 0 ? (struct log){0} : log_of_file(file, path, arena);
}
