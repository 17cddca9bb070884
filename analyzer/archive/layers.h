/* A container's file system: the layers of an image, each over those before it. */
#ifndef COREWISE_ARCHIVE_LAYERS_H
#define COREWISE_ARCHIVE_LAYERS_H

#include "archive/tree.h"

struct layers {
    struct member_list **items; /* the lowest first */
    size_t count;
};

/* The regular file at `path`, following links and honouring whiteouts; or NULL. */
struct archive_member *layers_find(struct layers layers, const char *path);
/* Whether it may be one of the documents that say which layers an image has. */
bool layers_is_index(const struct archive_member *member);

#endif
