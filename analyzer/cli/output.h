/* Where reports and errors go. */
#ifndef COREWISE_CLI_OUTPUT_H
#define COREWISE_CLI_OUTPUT_H

#include "cli/options.h"

/* Standard output, or a file that appears whole or not at all. */
struct output;

/* `path` is NULL for standard output. NULL on failure. */
struct output *output_open(const char *path, struct error *err);
/* A failure is kept for output_commit(). */
void output_write(struct output *output, const void *data, size_t size);
bool output_commit(struct output *output, struct error *err);
/* Discards a file that was not committed. */
void output_close(struct output *output);
SCOPED_POINTER(output_close, struct output)

/* Refuses a report that would overwrite an input, a core, the history or another report. */
bool output_check_clashes(const struct options *options, struct error *err);
/* Whether every report could be written now. Nothing is. */
bool output_check(const struct options *options, struct error *err);

/* Writes a whole result, and returns STATUS_OK or the status of the failure. */
int output_deliver_to(const char *path, const struct text *result);
/* The same, where -o says. */
int output_deliver(const struct options *options, const struct text *result);

/* Prints the error on standard error, escaped, and returns the exit status for its kind. */
int output_failure(const struct error *err);
/* The same for wrong usage. */
int output_usage(const char *format, ...) PRINTF_LIKE(1, 2);
/* One line on standard error that is not a failure. */
void output_notice(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
