#include "pipeline/saved.h"

#include "base/decode.h"
#include "base/file.h"
#include "base/limits.h"
#include "model/report_json.h"

#define SPACES " \t\r\n"

enum { CHUNK_SIZE = 64 * 1024 };

bool saved_recognises(const char *head)
{
    head += strspn(head, SPACES);
    return *head == '{' && (strstr(head, "\"schema\"") || strstr(head, "\"diagnoses\""));
}

/* Finds where each top-level value ends, without parsing it. */
struct splitter {
    struct text pending;
    size_t start;   /* of the value being scanned */
    size_t scanned; /* up to here */
    size_t depth;
    bool in_string, escaped;
    uint64_t line, start_line;
};

static bool scan_to_end_of_value(struct splitter *splitter)
{
    while (splitter->scanned < splitter->pending.length) {
        char c = splitter->pending.data[splitter->scanned++];
        bool starts_line =
            splitter->scanned > 1 && splitter->pending.data[splitter->scanned - 2] == '\n';
        if (c == '{' && starts_line && splitter->depth &&
            splitter->line == splitter->start_line + 1) {
            /* A line of JSON Lines was cut short, and here is the next. */
            *splitter =
                (struct splitter){splitter->pending, splitter->start, splitter->scanned - 1,
                                  .line = splitter->line, .start_line = splitter->start_line};
            return true;
        }
        splitter->line += c == '\n';
        if (splitter->in_string) {
            splitter->in_string = splitter->escaped || c != '"';
            splitter->escaped = !splitter->escaped && c == '\\';
        } else if (c == '"') {
            splitter->in_string = true;
        } else if (c == '{' && splitter->depth++ == 0) {
            splitter->start_line = splitter->line;
        } else if (c == '}' && (splitter->depth == 0 || --splitter->depth == 0)) {
            return true;
        }
    }
    return false;
}

/* Sets `*more` unless the input has ended. */
static bool refill(struct splitter *splitter, struct source *source, bool *more, struct error *err)
{
    struct text *pending = &splitter->pending;
    if (splitter->start) {
        memmove(pending->data, pending->data + splitter->start, pending->length - splitter->start);
        text_truncate(pending, pending->length - splitter->start);
        splitter->scanned -= splitter->start;
        splitter->start = 0;
    }
    if (pending->length > LIMIT_TEXT_SIZE)
        return error_set(err, ERROR_LIMIT, "%s: one report is too large (LIMIT_TEXT_SIZE)",
                         source->path);
    size_t got;
    if (!source_read(source, text_reserve(pending, CHUNK_SIZE), CHUNK_SIZE, &got, err))
        return false;
    text_extend(pending, got);
    *more = got > 0;
    return true;
}

/* What an editor or PowerShell saved with a byte-order mark is decoded whole. */
static bool decode_if_marked(struct splitter *splitter, struct source *source, struct arena *arena,
                             struct error *err)
{
    struct bytes raw;
    if (source->head[0] < 0x80)
        return true;
    if (!source_read_rest(source, NAMED(LIMIT_TEXT_SIZE), arena, &raw, err))
        return false;
    text_add(&splitter->pending, decode_text(raw, DECODE_AS_SAVED, arena));
    return true;
}

/* Without the byte-order mark that it has if cat joined it to the others. */
static struct bytes scanned_value(const struct splitter *splitter)
{
    const char *start = text_string(&splitter->pending) + splitter->start;
    const char *end = start + (splitter->scanned - splitter->start);
    const char *mark = start + strspn(start, SPACES);
    if (mark + strlen(BYTE_ORDER_MARK) <= end && string_starts_with(mark, BYTE_ORDER_MARK))
        start = mark + strlen(BYTE_ORDER_MARK);
    return (struct bytes){(const uint8_t *)start, (size_t)(end - start)};
}

static bool read_all(struct splitter *splitter, struct source *source, struct arena *arena,
                     void (*each)(void *, struct report *), void *data, struct error *err)
{
    bool more = true;
    bool intact = true; /* one bad line does not cost the lines after it */
    for (size_t count = 0; more;) {
        bool whole = scan_to_end_of_value(splitter);
        if (!whole && !refill(splitter, source, &more, err))
            return false;
        struct bytes json = scanned_value(splitter);
        const char *start = (const char *)json.data;
        if (!whole && (more || strspn(start, SPACES) == json.size))
            continue;
        splitter->start = splitter->scanned;
        arena_reset(arena);
        const char *name = count++ == 0 ? source->path
                                        : arena_format(arena, "%s:%llu", source->path,
                                                       (unsigned long long)splitter->start_line);
        struct report report;
        struct error failure;
        if (report_from_json(&json, name, arena, &report, &failure)) {
            each(data, &report);
        } else if (intact) {
            bool amid_reports = count > 1 && failure.kind == ERROR_NOT_A_CRASH;
            intact =
                error_set(err, amid_reports ? ERROR_DAMAGED : failure.kind, "%s", failure.message);
        }
    }
    return intact;
}

bool saved_read(struct source *source, struct arena *arena,
                void (*each)(void *data, struct report *report), void *data, struct error *err)
{
    struct splitter splitter = {.line = 1};
    bool ok = decode_if_marked(&splitter, source, arena, err) &&
              read_all(&splitter, source, arena, each, data, err);
    text_free(&splitter.pending);
    return ok;
}
