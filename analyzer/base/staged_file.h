/* A file that appears under its name whole or not at all, even if the process is killed. */
#ifndef COREWISE_BASE_STAGED_FILE_H
#define COREWISE_BASE_STAGED_FILE_H

#include <sys/types.h>

#include "base/compiler.h"

struct staged_file;

/* A device or a pipe cannot be replaced, and is written directly. NULL with errno set. */
struct staged_file *staged_file_open(const char *path);
/* For a name that is free. It has that mode, less the umask, from the start. */
struct staged_file *staged_file_create(const char *path, mode_t mode);
int staged_file_descriptor(const struct staged_file *file);
/* Puts it in place of whatever had the name. False with errno set. */
bool staged_file_commit(struct staged_file *file);
/* Discards it unless it was committed. */
void staged_file_close(struct staged_file *file);
SCOPED_POINTER(staged_file_close, struct staged_file)

#endif
