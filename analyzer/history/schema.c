/* Recognises a history's file, creates its tables on first use, and upgrades them. */
#include <errno.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/limits.h"
#include "history/database.h"

#define APPLICATION_ID 0x43576879 /* "CWhy" */
#define SCHEMA_VERSION 2

/* Checking every page takes about a millisecond a megabyte. In a larger file, damage comes to
 * light when a transaction meets it, and that transaction is rolled back. */
#define LARGEST_CHECKED MIB(16)

/* Offsets from "Database File Format" in SQLite's documentation. */
enum { USER_VERSION_AT = 60, APPLICATION_ID_AT = 68, HEADER_SIZE = 100 };

#define TEXT_OF(token) #token
#define VALUE_OF(macro) TEXT_OF(macro)

/* Schema 1, which upgrades take on from. The default rollback journal keeps a history in one file,
 * which a CI cache can carry. */
static const char schema[] =
    "CREATE TABLE runs ("
    "id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, started_at TEXT NOT NULL, "
    "bucket_algorithm INTEGER NOT NULL);"

    /* `mark_order` numbers the marks as they were made; `marked_after` was the latest run then,
     * and is NULL again once a fixed bug has come back. */
    "CREATE TABLE buckets ("
    "id TEXT NOT NULL PRIMARY KEY, signature TEXT NOT NULL, quality TEXT NOT NULL, rule TEXT, "
    "title TEXT NOT NULL, mark TEXT NOT NULL DEFAULT 'open', note TEXT, ticket TEXT, "
    "marked_at TEXT, mark_order INTEGER, marked_after INTEGER);"

    /* `status` is new, regressed or known. */
    "CREATE TABLE sightings ("
    "bucket TEXT NOT NULL, run INTEGER NOT NULL, count INTEGER NOT NULL, status TEXT NOT NULL, "
    "PRIMARY KEY (bucket, run)) WITHOUT ROWID;"

    /* `copy` numbers the copies of one crash that one job was given. `record` is a report in
     * JSON, compressed with gzip. */
    "CREATE TABLE crashes ("
    "id INTEGER PRIMARY KEY, run INTEGER NOT NULL, identity TEXT NOT NULL, copy INTEGER NOT NULL, "
    "bucket TEXT NOT NULL, path TEXT NOT NULL, host TEXT, site TEXT, callers TEXT, "
    "record BLOB NOT NULL, UNIQUE (run, identity, copy));"
    "CREATE INDEX crashes_by_bucket ON crashes (bucket, run);"

    "PRAGMA user_version = 1; PRAGMA application_id = " VALUE_OF(APPLICATION_ID) ";";

static const char to_schema_2[] =
    /* IDs that rebucketing did away with, which tickets may still quote. */
    "CREATE TABLE former_ids (former TEXT NOT NULL, bucket TEXT NOT NULL, "
    "PRIMARY KEY (former, bucket)) WITHOUT ROWID;"
    /* `action` is merge, with the signature to merge into; or site or caller, to split by. */
    "CREATE TABLE decisions (bucket TEXT NOT NULL PRIMARY KEY, action TEXT NOT NULL, target TEXT);"
    /* For a crash of an older bucket algorithm, whose report lacks what today's key needs: its
     * stack and its signature then, until a later crash with that stack gives it today's as
     * `linked`. */
    "ALTER TABLE crashes ADD COLUMN stack TEXT;"
    "ALTER TABLE crashes ADD COLUMN old_signature TEXT;"
    "ALTER TABLE crashes ADD COLUMN linked TEXT;"
    "CREATE INDEX crashes_by_stack ON crashes (stack) WHERE stack NOTNULL;"
    "CREATE INDEX crashes_by_identity ON crashes (identity);"
    "UPDATE buckets SET marked_after = NULL WHERE mark = 'open' AND marked_after < "
    "(SELECT max(run) FROM sightings WHERE bucket = id AND status = 'regressed');"
    "PRAGMA user_version = 2;";

void schema_upgrade(struct history *history)
{
    if (database_number(history, "PRAGMA user_version", "") == 1)
        database_script(history, to_schema_2);
}

static bool refuse(const char *path, struct error *err)
{
    return error_set(err, ERROR_USAGE, "%s: not a corewise history; it was left untouched", path);
}

static bool check_stamp(const char *path, uint64_t application, uint64_t version, struct error *err)
{
    if (application != APPLICATION_ID || version == 0)
        return refuse(path, err);
    if (version > SCHEMA_VERSION)
        return error_set(err, ERROR_USAGE,
                         "%s: a history from a newer version of corewise (schema %ju, and this one "
                         "reads %d); it was left untouched",
                         path, (uintmax_t)version, SCHEMA_VERSION);
    return true;
}

/* SQLite may write to a file merely by opening it, to replay a journal, so we look first. */
static bool check_header(const char *path, bool create, uint64_t *size, struct error *err)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return (create && errno == ENOENT) ||
               error_from_errno(err, create ? ERROR_OUTPUT : ERROR_UNREADABLE, path);
    if (!S_ISREG(status.st_mode))
        return refuse(path, err);
    SCOPED(file_close) const int fd = file_open_regular(path, NULL);
    if (fd < 0)
        return error_from_errno(err, ERROR_OUTPUT, path);

    static const char magic[] = "SQLite format 3";
    uint8_t start[HEADER_SIZE];
    struct bytes head = {start, file_read_at(fd, 0, start, sizeof start)};
    *size = (uint64_t)status.st_size;
    if (head.size == 0)
        return create || refuse(path, err);
    if (!bytes_start_with(head, magic, sizeof magic))
        return refuse(path, err);
    struct cursor header = cursor_over(head, true);
    cursor_seek(&header, USER_VERSION_AT);
    uint64_t version = cursor_uint(&header, 4);
    cursor_seek(&header, APPLICATION_ID_AT);
    return check_stamp(path, cursor_uint(&header, 4), version, err);
}

static bool set_up(struct history *history, bool create, uint64_t size, struct error *err)
{
    database_script(history, "PRAGMA trusted_schema = OFF");
    database_begin(history, create);
    if (create && database_number(history, "SELECT count(*) FROM sqlite_master", "") == 0)
        database_script(history, schema);

    const char *path = database_path(history);
    struct error failure;
    int64_t application = database_number(history, "PRAGMA application_id", "");
    int64_t version = database_number(history, "PRAGMA user_version", "");
    if (!check_stamp(path, (uint64_t)application, (uint64_t)version, &failure))
        database_fail(history, &failure);
    if (size <= LARGEST_CHECKED &&
        !database_number(history, "SELECT quick_check = 'ok' FROM pragma_quick_check LIMIT 1",
                         "")) {
        error_set(&failure, ERROR_OUTPUT,
                  "%s: the history is corrupt; restore a copy, or start a new one", path);
        database_fail(history, &failure);
    }
    return database_end(history, true, err);
}

struct history *history_open(const char *path, bool create, double patience, struct error *err)
{
    uint64_t size = 0;
    if (!check_header(path, create, &size, err))
        return NULL;
    struct history *history = database_open(path, create, patience, err);
    if (history && !set_up(history, create, size, err)) {
        history_close(history);
        return NULL;
    }
    return history;
}
