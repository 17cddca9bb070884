/* Writes a tar or a zip, which appears under its name whole or not at all. */
#ifndef COREWISE_ARCHIVE_WRITER_H
#define COREWISE_ARCHIVE_WRITER_H

#include "base/error.h"
#include "base/file.h"

struct member_writer;

/* The length of the suffix, such as ".tar.zst", that asks for an archive; 0 if it has none. */
size_t member_writer_suffix(const char *path);

/* Only its owner can read the file. Borrows `path`. NULL on failure. */
struct member_writer *member_writer_open(const char *path, struct error *err);
/* Discards the archive unless it was finished. */
void member_writer_close(struct member_writer *writer);
SCOPED_POINTER(member_writer_close, struct member_writer)

bool member_writer_add_file(struct member_writer *writer, const char *name, mode_t mode,
                            struct file_span from, struct error *err);
bool member_writer_add_bytes(struct member_writer *writer, const char *name, mode_t mode,
                             struct bytes content, struct error *err);
bool member_writer_add_link(struct member_writer *writer, const char *name, const char *target,
                            struct error *err);
bool member_writer_finish(struct member_writer *writer, struct error *err);

#endif
