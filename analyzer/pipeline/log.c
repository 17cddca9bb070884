#include "pipeline/log.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/source.h"
#include "base/strings.h"

static const char *after_first_line(const char *text)
{
    const char *end = strchr(text, '\n');
    return end ? end + 1 : text;
}

/* Without what a terminal or a web page adds, which no rule expects. */
static const char *plain(const char *text, struct arena *arena)
{
    char *copy = ARENA_ARRAY(arena, char, strlen(text) + 1);
    char *out = copy;
    for (const char *at = text;;) {
        while (string_past_colour(at) > at)
            at = string_past_colour(at);
        while ((!*at || *at == '\n') && out > copy && (out[-1] == ' ' || out[-1] == '\t'))
            out--;
        bool is_space = at[0] == NO_BREAK_SPACE[0] && at[1] == NO_BREAK_SPACE[1];
        *out++ = (char)(is_space ? ' ' : *at);
        if (!*at)
            return copy;
        at += is_space ? 2 : 1;
    }
}

struct log log_tail(const char *text, struct arena *arena)
{
    size_t length = strlen(text);
    bool is_cut = length > LIMIT_LOG_SIZE;
    return (struct log){
        plain(is_cut ? after_first_line(text + length - LIMIT_LOG_SIZE) : text, arena), is_cut};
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
    return (struct log){plain(skipped ? after_first_line(text) : text, arena), skipped > 0};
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
    return log_tail(file_decode_text(raw, arena), arena);
}

struct log log_beside(const char *core_path, struct arena *arena)
{
    struct stat status;
    const char *path = arena_format(arena, "%s.log", core_path);
    SCOPED(file_close) const int fd = file_open_regular(path, &status);
    return fd < 0 ? (struct log){0} : read_end(fd, (uint64_t)status.st_size, arena);
}
