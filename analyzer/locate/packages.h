/* The archives that files are taken from: the input, packages, and a container's image. A path
 * here is either a plain one or ARCHIVE!MEMBER. */
#ifndef COREWISE_LOCATE_PACKAGES_H
#define COREWISE_LOCATE_PACKAGES_H

#include "archive/tree.h"
#include "archive/wanted.h"
#include "binary/image.h"

struct packages {
    /* Whose binaries will be asked for. It is read only if an archive is. May be NULL. */
    const struct dump *expected;
    struct archive_tree *input; /* that the crashes at hand come from, or NULL. It is borrowed */

    /* Private. */
    struct arena *arena;
    struct wanted wanted;
    struct map by_path;
};

/* Lives in `arena`. */
struct packages *packages_open(struct arena *arena);
void packages_close(struct packages *packages);

struct wanted *packages_wanted(struct packages *packages);

/* Also one that is damaged, or in a format that we do not read. */
bool packages_is_archive(const char *path);
/* Lists the archive, once. NULL if the file is none. */
struct archive_tree *packages_add(struct packages *packages, const char *path);

/* NULL unless the path leads to a file in an archive that has been listed. */
struct archive_member *packages_member(struct packages *packages, const char *path);
/* A regular file, whose descriptor the caller closes; it is -1, with errno set, on failure. */
struct file_span packages_open_file(struct packages *packages, const char *path);
/* As image_open(). */
struct image *packages_open_image(struct packages *packages, const char *path);

#endif
