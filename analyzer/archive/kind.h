/* What a file is, by its first bytes. */
#ifndef COREWISE_ARCHIVE_KIND_H
#define COREWISE_ARCHIVE_KIND_H

#include "base/source.h"

enum file_kind {
    KIND_OTHER,
    KIND_TEXT,
    KIND_BINARY,
    KIND_DUMP,
    KIND_PACKED,  /* compressed, so it could be anything */
    KIND_ARCHIVE, /* tar or zip */
    KIND_PACKAGE, /* deb or rpm */
    KIND_FOLDER,
    KIND_LINK,
};

enum file_kind kind_of_head(struct bytes head);
/* What a format is called that may hold a crash, and that we do not read; or NULL. */
const char *kind_unread_format(struct bytes head);
/* What it is inside its compression, if it has any. */
enum file_kind kind_of_content(struct source *source);
bool kind_is_archive(struct source *source);
/* Whether the name is of a zip that is a document or a library. */
bool kind_is_document(const char *path);
/* Whether the name is of a package or an archive, for files too many to look into. */
bool kind_is_named_as_archive(const char *path);

#endif
