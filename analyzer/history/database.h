/* The SQL under a history. Failure is sticky: run a transaction, and check once at its end. */
#ifndef COREWISE_HISTORY_DATABASE_H
#define COREWISE_HISTORY_DATABASE_H

#include "history/history.h"

/* A statement that has been started, and its current row. */
struct rows {
    struct history *history;
    struct sqlite3_stmt *statement;
};

/* An open SQLite file, about whose contents nothing is known yet; or NULL. */
struct history *database_open(const char *path, bool create, double patience, struct error *err);

void database_begin(struct history *history, bool writes);
/* Commits if `keep` and nothing has failed, or else rolls back. False if anything failed. */
bool database_end(struct history *history, bool keep, struct error *err);
/* Makes the transaction fail, unless it has already. */
void database_fail(struct history *history, const struct error *failure);
const char *database_path(const struct history *history);

/* `sql` is a literal, whose statement is kept for the next call. `types` has a letter for each
 * parameter: t for a text, which may be NULL; r for a report as JSON, likewise, which is stored
 * compressed; and i for an int64_t. */
struct rows database_query(struct history *history, const char *sql, const char *types, ...);
/* The same for a statement without rows. Returns how many rows it changed. */
int64_t database_change(struct history *history, const char *sql, const char *types, ...);
/* The same for a query of one number; 0 if there is no row. */
int64_t database_number(struct history *history, const char *sql, const char *types, ...);
/* Several statements without parameters. */
void database_script(struct history *history, const char *sql);

/* Inside a transaction that writes: brings the tables to the latest schema. */
void schema_upgrade(struct history *history);

/* NULL, and a failed transaction, unless exactly one bucket has, or once had, an ID that starts
 * with `prefix`. */
const char *entries_whole_id(struct history *history, const char *prefix, struct arena *arena);

bool rows_next(struct rows *rows);
int64_t rows_number(const struct rows *rows, int column);
/* NULL for SQL's NULL. */
const char *rows_text(const struct rows *rows, int column, struct arena *arena);
/* Reads a stored crash. A damaged one fails the transaction. */
bool rows_report(const struct rows *rows, int column, struct arena *arena, struct report *report);

#endif
