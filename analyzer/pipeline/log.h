/* Reads the crashed process's output, which rules take as evidence. */
#ifndef COREWISE_PIPELINE_LOG_H
#define COREWISE_PIPELINE_LOG_H

#include "base/arena.h"
#include "base/error.h"

/* The end of a log that the user named, decoded. NULL on failure. */
const char *log_read(const char *path, struct arena *arena, struct error *err);
/* The same for CORE.log; NULL if there is none. */
const char *log_beside(const char *core_path, struct arena *arena);
/* The whole lines in the last LIMIT_LOG_SIZE bytes of `text`. */
const char *log_tail(const char *text);

#endif
