/* Opening and reading files whose paths and contents are untrusted. */
#ifndef COREWISE_BASE_FILE_H
#define COREWISE_BASE_FILE_H

#include <dirent.h>
#include <sys/stat.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/limits.h"

/* For SCOPED(file_close), on a descriptor that may be -1. */
void file_close(const int *fd);
SCOPED_VALUE(file_close, const int)
SCOPED_POINTER(closedir, DIR)

/* Opens a regular file to read, or gives -1 with errno set. A FIFO or a device is never opened.
 * `status` may be NULL. */
int file_open_regular(const char *path, struct stat *status);

/* A whole file, or a member that lies in one. */
struct file_span {
    int fd;
    uint64_t start, size;
};

/* As file_open_regular(). */
struct file_span file_open_span(const char *path);
void file_span_close(const struct file_span *file);
SCOPED_VALUE(file_span_close, const struct file_span)
/* Another descriptor of the same file, or -1. */
int file_duplicate(int fd);

/* Returns how many bytes there were; short at the end of the file or on an error. */
size_t file_read_at(int fd, uint64_t offset, void *out, size_t size);
/* After a failed read (POLLIN) or write (POLLOUT). It first waits for a pipe that another program
 * has made non-blocking. */
bool file_may_retry(int fd, short events);
/* False with errno set. */
bool file_write_all(int fd, const void *data, size_t size);

const char *temporary_folder(void);
/* A private file in $TMPDIR that has no name, and so cannot outlive the process; or -1. */
int file_open_temporary(struct error *err);

/* A whole text file that the user named, decoded. It may be a pipe. NULL on failure. */
char *file_read_text(const char *path, struct limit limit, struct arena *arena, struct error *err);

#endif
