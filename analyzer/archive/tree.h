/* An archive, with the archives inside it, as a tree of files named ARCHIVE!MEMBER.
 *
 * One pass lists the members and unpacks those that are expected to be needed. Any other is
 * unpacked when it is asked for. All go into one temporary file that has no name, so a member's
 * name and links are only ever keys in a table. */
#ifndef COREWISE_ARCHIVE_TREE_H
#define COREWISE_ARCHIVE_TREE_H

#include "archive/kind.h"
#include "base/map.h"
#include "base/strings.h"

enum member_place { PLACE_NONE, PLACE_ARCHIVE, PLACE_SPOOL, PLACE_SPOOL_TAIL };

struct archive_member {
    struct member_list *listing;
    const char *path; /* ARCHIVE!NAME */
    const char *name; /* the end of `path`; it has no "." or "..", and no "/" in front */
    enum file_kind kind;
    enum file_kind content; /* inside its compression, where that was looked into */
    const char *unread_format;
    const char *link;     /* where a symbolic link points */
    const char *build_id; /* in hex */
    uint64_t size;
    struct member_list *inner;       /* if it is an archive itself */
    struct archive_member *original; /* itself, unless it is a hard link */

    /* Private to archive/. */
    size_t number;
    enum member_place place;
    uint64_t offset;
    bool has_distant_notes;
};

/* The members of one archive. */
struct member_list {
    struct archive_tree *tree;
    const char *path;
    struct archive_member *holder;   /* NULL for the outermost */
    bool is_software;                /* a package or an image's layer, or inside one */
    struct archive_member **members; /* in the archive's order */
    size_t count;
    struct map by_name; /* the last of each name */
};

struct tree_request {
    /* Has the build IDs and the file names of the binaries that will be asked for. It is borrowed,
     * and may change. */
    const struct map *wanted;
    bool wants_crashes;
    /* Called for each dump that the first pass unpacks, and ends the pass by returning false. */
    bool (*sees_dump)(void *data, struct archive_member *member);
    void *data;
};

struct archive_tree {
    struct arena *arena;
    struct tree_request request;
    struct member_list **listings; /* the outermost first */
    size_t listing_count;
    struct map by_path;   /* the listings */
    struct map binaries;  /* by name and by build ID, with links: each a string_list of paths */
    struct error failure; /* the first; what was listed before it is still there */

    /* Private to archive/. */
    struct file_span file; /* without a descriptor where it can be opened again by its path */
    int spool;
    uint64_t spool_size;
    uint64_t names_size, data_size, guessed_size, crashes_size;
    size_t member_count;
    bool is_stopped;
    /* A pass that was left part-way, so that members asked for in order cost one pass in all. */
    struct member_reader *reader;
    const struct member_list *reading;
    size_t next_number;
};

/* Never NULL: see its `failure`. */
struct archive_tree *tree_open(const struct source *source, const struct tree_request *request);
void tree_close(struct archive_tree *tree);
SCOPED_POINTER(tree_close, struct archive_tree)

/* The file at ARCHIVE!MEMBER, following links inside the archive; or NULL. */
struct archive_member *tree_find(const struct archive_tree *tree, const char *path);
/* Adds the paths of the binaries that have this file name or build ID. `tree` may be NULL. */
void tree_add_binaries(const struct archive_tree *tree, const char *key, struct string_list *paths,
                       struct arena *arena);
/* The member's bytes, with a descriptor that the caller closes. A failure is also the tree's. */
bool tree_open_member(struct archive_member *member, struct file_span *file, struct error *err);
/* Close it even after a failure. */
bool tree_open_source(struct archive_member *member, struct source *source, struct error *err);
/* As tree_open_member() for a log, of which only the first and the last bytes can be relied on. */
bool tree_open_log(struct archive_member *member, struct file_span *file, struct error *err);
/* Gives back the disk space of a member that is no longer open. */
void tree_release(struct archive_member *member);

#endif
