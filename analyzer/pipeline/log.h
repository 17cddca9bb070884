/* Reads the crashed process's output, which rules take as evidence. */
#ifndef COREWISE_PIPELINE_LOG_H
#define COREWISE_PIPELINE_LOG_H

#include "base/file.h"

/* The whole lines in the last LIMIT_LOG_SIZE bytes of a log, decoded, and without colours or
 * trailing space. */
struct log {
    const char *text; /* NULL for no log */
    bool is_cut;
};

/* One that the user named, which may be compressed. No log is a failure. */
struct log log_read(const char *path, struct arena *arena, struct error *err);
/* CORE.log, if there is one. */
struct log log_beside(const char *core_path, struct arena *arena);
/* It has no text if the file cannot be read as one. */
struct log log_of_file(struct file_span file, const char *path, struct arena *arena);
struct log log_tail(const char *text, struct arena *arena);

#endif
