#include "pipeline/log.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/source.h"

static const char *after_first_line(const char *text)
{
    const char *end = strchr(text, '\n');
    return end ? end + 1 : text;
}

struct log log_tail(const char *text)
{
    size_t length = strlen(text);
    bool is_cut = length > LIMIT_LOG_SIZE;
    return (struct log){is_cut ? after_first_line(text + length - LIMIT_LOG_SIZE) : text, is_cut};
}

static struct log read_end(int fd, uint64_t size, struct arena *arena)
{
    /* The first two bytes come too, since they say whether it is UTF-16. */
    enum { MARK_SIZE = 2 };
    uint64_t skipped = size > LIMIT_LOG_SIZE ? (size - LIMIT_LOG_SIZE) / 2 * 2 : 0;
    size_t wanted = (size_t)(size - skipped);
    uint8_t *raw = ARENA_ARRAY(arena, uint8_t, wanted + MARK_SIZE);
    size_t got = file_read_at(fd, 0, raw, MARK_SIZE);
    got += file_read_at(fd, skipped + got, raw + got, wanted);
    const char *text = file_decode_text((struct bytes){raw, got}, arena);
    return (struct log){skipped ? after_first_line(text) : text, skipped > 0};
}

struct log log_read(const char *path, struct arena *arena, struct error *err)
{
    SCOPED(source_close) struct source source;
    if (!source_open_any(&source, path, err))
        return (struct log){0};
    if (source.seekable)
        return read_end(source.fd, source.size, arena);
    struct bytes raw;
    if (!source_read_rest(&source, NAMED(LIMIT_TEXT_SIZE), arena, &raw, err))
        return (struct log){0};
    return log_tail(file_decode_text(raw, arena));
}

struct log log_beside(const char *core_path, struct arena *arena)
{
    struct stat status;
    const char *path = arena_format(arena, "%s.log", core_path);
    SCOPED(file_close) const int fd = file_open_regular(path, &status);
    return fd < 0 ? (struct log){0} : read_end(fd, (uint64_t)status.st_size, arena);
}
