#include "history/database.h"

#include <libdeflate.h>
#include <sqlite3.h>

#include "base/cursor.h"
#include "base/heap.h"
#include "base/library.h"
#include "base/limits.h"
#include "base/map.h"
#include "model/report_json.h"

#define SQLITE_FUNCTIONS(EACH)                                                                     \
    EACH(sqlite3_open_v2)                                                                          \
    EACH(sqlite3_close)                                                                            \
    EACH(sqlite3_busy_timeout)                                                                     \
    EACH(sqlite3_errmsg)                                                                           \
    EACH(sqlite3_exec)                                                                             \
    EACH(sqlite3_prepare_v2)                                                                       \
    EACH(sqlite3_bind_text)                                                                        \
    EACH(sqlite3_bind_blob64)                                                                      \
    EACH(sqlite3_column_blob)                                                                      \
    EACH(sqlite3_column_bytes)                                                                     \
    EACH(sqlite3_bind_int64)                                                                       \
    EACH(sqlite3_step)                                                                             \
    EACH(sqlite3_reset)                                                                            \
    EACH(sqlite3_finalize)                                                                         \
    EACH(sqlite3_changes)                                                                          \
    EACH(sqlite3_column_int64)                                                                     \
    EACH(sqlite3_column_text)

struct sqlite {
    SQLITE_FUNCTIONS(LIBRARY_POINTER)
};

struct history {
    struct arena *arena;
    const char *path;
    struct sqlite api;
    sqlite3 *connection;
    struct map statements; /* by their SQL */
    struct error failure;
    struct libdeflate_compressor *packer;
    struct libdeflate_decompressor *unpacker;
};

static bool has_failed(const struct history *history)
{
    return history->failure.kind != ERROR_NONE;
}

void database_fail(struct history *history, const struct error *failure)
{
    if (!has_failed(history))
        history->failure = *failure;
}

static const char *meaning_of(int code)
{
    switch (code) {
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
        return "another process has kept the history locked for too long (LIMIT_LOCK_SECONDS, or a "
               "shorter --timeout)";
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
    case SQLITE_ERROR:
    case SQLITE_CONSTRAINT:
        return "the history is corrupt; restore a copy, or start a new one";
    default:
        return "cannot use the history";
    }
}

static bool check(struct history *history, int code)
{
    if (code != SQLITE_OK && code != SQLITE_ROW && code != SQLITE_DONE && !has_failed(history))
        error_set(&history->failure, ERROR_OUTPUT, "%s: %s (%s)", history->path, meaning_of(code),
                  history->api.sqlite3_errmsg(history->connection));
    return !has_failed(history);
}

struct history *database_open(const char *path, bool create, double patience, struct error *err)
{
    struct sqlite api;
    if (!library_load("libsqlite3.so.0", LIBRARY_SYMBOLS(SQLITE_FUNCTIONS), &api, err))
        return NULL;
    struct arena *arena = arena_open();
    struct history *history = ARENA_NEW(arena, struct history);
    history->arena = arena;
    history->path = arena_string(arena, path);
    history->api = api;
    history->packer = libdeflate_alloc_compressor(1);
    history->unpacker = libdeflate_alloc_decompressor();
    if (!history->packer || !history->unpacker)
        heap_exhausted();

    /* To SQLite, ":memory:" and "file:..." are not the names of files. */
    const char *file = path[0] == '/' ? path : arena_format(arena, "./%s", path);
    int flags = SQLITE_OPEN_READWRITE | (create ? SQLITE_OPEN_CREATE : 0);
    if (!check(history, api.sqlite3_open_v2(file, &history->connection, flags, NULL))) {
        *err = history->failure;
        history_close(history);
        return NULL;
    }
    api.sqlite3_busy_timeout(history->connection, (int)(patience * 1000));
    return history;
}

static void for_each_statement(const struct history *history, int (*apply)(sqlite3_stmt *))
{
    for (size_t i = 0; i < history->statements.capacity; i++) {
        if (history->statements.slots[i].value)
            apply(history->statements.slots[i].value);
    }
}

void history_close(struct history *history)
{
    for_each_statement(history, history->api.sqlite3_finalize);
    history->api.sqlite3_close(history->connection);
    libdeflate_free_compressor(history->packer);
    libdeflate_free_decompressor(history->unpacker);
    arena_close(history->arena);
}

const char *database_path(const struct history *history)
{
    return history->path;
}

void database_script(struct history *history, const char *sql)
{
    if (!has_failed(history))
        check(history, history->api.sqlite3_exec(history->connection, sql, NULL, NULL, NULL));
}

void database_begin(struct history *history, bool writes)
{
    /* A reader that turned writer could not wait its turn, so a writer locks at the start. */
    database_script(history, writes ? "BEGIN IMMEDIATE" : "BEGIN");
}

bool database_end(struct history *history, bool keep, struct error *err)
{
    for_each_statement(history, history->api.sqlite3_reset);
    if (keep)
        database_script(history, "COMMIT");
    if (!keep || has_failed(history))
        history->api.sqlite3_exec(history->connection, "ROLLBACK", NULL, NULL, NULL);
    if (!has_failed(history))
        return true;
    *err = history->failure;
    return false;
}

static sqlite3_stmt *prepare(struct history *history, const char *sql)
{
    const struct sqlite *api = &history->api;
    sqlite3_stmt *statement = map_get_named(&history->statements, sql);
    if (statement)
        api->sqlite3_reset(statement);
    else if (check(history,
                   api->sqlite3_prepare_v2(history->connection, sql, -1, &statement, NULL)))
        map_put_named(&history->statements, sql, statement, history->arena);
    return statement;
}

static int bind_report(const struct history *history, sqlite3_stmt *statement, int index,
                       const char *json)
{
    if (!json)
        return history->api.sqlite3_bind_text(statement, index, NULL, -1, NULL);
    size_t room = libdeflate_gzip_compress_bound(history->packer, strlen(json));
    void *packed = heap_resize(NULL, room, 1);
    size_t size = libdeflate_gzip_compress(history->packer, json, strlen(json), packed, room);
    return history->api.sqlite3_bind_blob64(statement, index, packed, size, free);
}

static struct rows start(struct history *history, const char *sql, const char *types,
                         va_list parameters)
{
    const struct sqlite *api = &history->api;
    sqlite3_stmt *statement = has_failed(history) ? NULL : prepare(history, sql);
    for (int i = 0; statement && types[i]; i++) {
        if (types[i] == 'i')
            check(history, api->sqlite3_bind_int64(statement, i + 1, va_arg(parameters, int64_t)));
        else if (types[i] == 'r')
            check(history,
                  bind_report(history, statement, i + 1, va_arg(parameters, const char *)));
        else
            check(history, api->sqlite3_bind_text(statement, i + 1,
                                                  va_arg(parameters, const char *), -1, NULL));
    }
    return (struct rows){history, statement};
}

struct rows database_query(struct history *history, const char *sql, const char *types, ...)
{
    va_list parameters;
    va_start(parameters, types);
    struct rows rows = start(history, sql, types, parameters);
    va_end(parameters);
    return rows;
}

int64_t database_change(struct history *history, const char *sql, const char *types, ...)
{
    va_list parameters;
    va_start(parameters, types);
    struct rows rows = start(history, sql, types, parameters);
    va_end(parameters);
    rows_next(&rows);
    return has_failed(history) ? 0 : history->api.sqlite3_changes(history->connection);
}

int64_t database_number(struct history *history, const char *sql, const char *types, ...)
{
    va_list parameters;
    va_start(parameters, types);
    struct rows rows = start(history, sql, types, parameters);
    va_end(parameters);
    if (!rows_next(&rows))
        return 0;
    int64_t number = rows_number(&rows, 0);
    history->api.sqlite3_reset(rows.statement);
    return number;
}

bool rows_next(struct rows *rows)
{
    if (has_failed(rows->history))
        return false;
    int code = rows->history->api.sqlite3_step(rows->statement);
    return check(rows->history, code) && code == SQLITE_ROW;
}

int64_t rows_number(const struct rows *rows, int column)
{
    return rows->history->api.sqlite3_column_int64(rows->statement, column);
}

const char *rows_text(const struct rows *rows, int column, struct arena *arena)
{
    const unsigned char *text = rows->history->api.sqlite3_column_text(rows->statement, column);
    return arena_string(arena, (const char *)text);
}

/* Empty if it is damaged. */
static struct bytes unpack(const struct rows *rows, int column, struct arena *arena)
{
    const struct history *history = rows->history;
    struct bytes packed = {history->api.sqlite3_column_blob(rows->statement, column), 0};
    packed.size = (size_t)history->api.sqlite3_column_bytes(rows->statement, column);
    /* gzip ends with the size of what it holds. */
    struct cursor end = cursor_over(bytes_slice(packed, packed.size - 4, 4), false);
    size_t size = cursor_uint(&end, 4);
    if (size == 0 || size > LIMIT_TEXT_SIZE)
        return (struct bytes){0};
    uint8_t *json = ARENA_ARRAY(arena, uint8_t, size);
    bool is_whole = libdeflate_gzip_decompress(history->unpacker, packed.data, packed.size, json,
                                               size, NULL) == LIBDEFLATE_SUCCESS;
    return (struct bytes){json, is_whole ? size : 0};
}

bool rows_report(const struct rows *rows, int column, struct arena *arena, struct report *report)
{
    struct bytes json = unpack(rows, column, arena);
    struct error err = {.message = "a stored crash cannot be unpacked"};
    if (json.size && report_from_json(&json, "a stored crash", arena, report, &err))
        return true;
    struct error failure;
    error_set(&failure, ERROR_OUTPUT, "%s: %s (%s)", rows->history->path,
              meaning_of(SQLITE_CORRUPT), err.message);
    database_fail(rows->history, &failure);
    return false;
}
