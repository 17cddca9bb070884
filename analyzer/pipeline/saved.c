#include "pipeline/saved.h"

#include <inttypes.h>

#include "base/decode.h"
#include "base/limits.h"
#include "model/report_json.h"

#define SPACES " \t\r\n"

enum { CHUNK_SIZE = 64 * 1024 };

struct reader {
    const char *path;
    const struct saved_visitor *visitor;
    uint64_t line;
    size_t count;
    bool is_ours;         /* something in it is, or was, a report */
    struct error failure; /* the first, unless that only passes on another machine's */
};

bool saved_recognises(const char *text)
{
    if (strstr(text, "\"rules_digest\":") || strstr(text, ",\"errors\":[{\"path\":"))
        return true;
    return text[strspn(text, SPACES)] == '{' &&
           (strstr(text, "\"schema\"") || strstr(text, "\"diagnoses\""));
}

bool saved_starts_with_report(const struct source *source, struct arena *arena)
{
    const char *head = decode_text(source_head(source), DECODE_AS_SAVED, arena);
    return saved_recognises(head) && !strstr(head, "\"buckets\":") && strstr(head, "\"input\":");
}

static void keep_failure(struct reader *reader, const struct error *failure)
{
    reader->is_ours |= failure->kind != ERROR_NOT_A_CRASH;
    enum error_kind kept = reader->failure.kind;
    if (kept == ERROR_NONE || (kept == ERROR_ELSEWHERE && failure->kind != ERROR_ELSEWHERE))
        reader->failure = *failure;
}

static const char *move_to(struct reader *reader, const char *at, const char *end)
{
    for (; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        reader->line++;
    return end;
}

/* Whether text between reports is what is left of one. */
static bool is_remnant(const char *at, const char *end)
{
    size_t size = (size_t)(end - at);
    return memmem(at, size, "\":", 2) || (size && (end[-1] == '{' || memmem(at, size, "{\n", 2)));
}

static void note_remnant(struct reader *reader)
{
    struct error failure;
    error_set(&failure, ERROR_DAMAGED, "%s:%" PRIu64 ": only a part of a report is left",
              reader->path, reader->line);
    keep_failure(reader, &failure);
}

static const char *next_object(const char *at, const char *end)
{
    while ((at = memchr(at, '{', (size_t)(end - at))) && at[1 + strspn(at + 1, SPACES)] != '"')
        at++;
    return at ? at : end;
}

/* Where the JSON is broken, the rest of the piece is given up. */
static void read_piece(struct reader *reader, const char *at, const char *end)
{
    const struct saved_visitor *visitor = reader->visitor;
    struct error failure;
    if (memchr(at, '\0', (size_t)(end - at)))
        note_remnant(reader);
    SCOPED(arena_close) struct arena *arena = arena_open();
    at = decode_text((struct bytes){(const uint8_t *)at, (size_t)(end - at)}, DECODE_AS_SAVED,
                     arena);
    for (end = at + strlen(at); at < end;) {
        const char *start = next_object(at, end);
        if (is_remnant(at, start))
            note_remnant(reader);
        at = move_to(reader, at, start);
        if (at == end)
            return;
        arena_reset(visitor->arena);
        const char *name = reader->path;
        if (reader->count++)
            name = arena_format(visitor->arena, "%s:%" PRIu64, name, reader->line);
        struct bytes json = {(const uint8_t *)at, (size_t)(end - at)};
        struct report report;
        bool is_report = report_from_json(&json, name, visitor->arena, &report, &failure);
        reader->is_ours |= is_report;
        if (is_report)
            visitor->each(visitor->data, &report);
        else
            keep_failure(reader, &failure);
        at = move_to(reader, at, json.data == (const uint8_t *)at ? end : end - json.size);
    }
}

/* Reads the pieces that end before `end`, and returns where the last one starts. A piece ends where
 * a line begins as a report does, which no line inside one does. */
static const char *read_pieces(struct reader *reader, const char *piece, const char *from,
                               const char *end)
{
    for (const char *at = from; (at = memmem(at, (size_t)(end - at), "\n{", 2)); at++) {
        if (at[2] == '"' || string_starts_with(at + 2, "\n ")) {
            read_piece(reader, piece, at + 1);
            piece = at + 1;
        }
    }
    return piece;
}

static bool finish(struct reader *reader, const char *piece, const char *end, struct error *err)
{
    read_piece(reader, piece, end);
    /* Other JSON is merely another file, unless it stands among reports. */
    if (reader->failure.kind == ERROR_NOT_A_CRASH && reader->is_ours)
        reader->failure.kind = ERROR_DAMAGED;
    if (reader->failure.kind == ERROR_NONE)
        return true;
    *err = reader->failure;
    return false;
}

bool saved_read_text(const char *text, const char *path, const struct saved_visitor *visitor,
                     struct error *err)
{
    struct reader reader = {.path = path, .visitor = visitor, .line = 1};
    const char *end = text + strlen(text);
    return finish(&reader, read_pieces(&reader, text, text, end), end, err);
}

bool saved_read(struct source *source, const struct saved_visitor *visitor, struct error *err)
{
    enum { OVERLAP = 3 }; /* a piece's start may straddle two chunks */
    struct reader reader = {.path = source->path, .visitor = visitor, .line = 1};
    SCOPED(text_free) struct text pending = {0};
    for (size_t got = CHUNK_SIZE; got == CHUNK_SIZE;) {
        if (pending.length > LIMIT_TEXT_SIZE)
            return error_set(err, ERROR_LIMIT, "%s: one report is too large (LIMIT_TEXT_SIZE)",
                             source->path);
        if (!source_read(source, text_reserve(&pending, CHUNK_SIZE), CHUNK_SIZE, &got, err))
            return false;
        size_t seen = pending.length - (size_t)smaller_of(pending.length, OVERLAP);
        const char *end = text_extend(&pending, got) + got;
        const char *piece = read_pieces(&reader, pending.data, pending.data + seen, end);
        text_drop_start(&pending, (size_t)(piece - pending.data));
    }
    return finish(&reader, pending.data, pending.data + pending.length, err);
}
