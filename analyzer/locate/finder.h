/* Finds binaries and debug files, and keeps them open from one core to the next. */
#ifndef COREWISE_LOCATE_FINDER_H
#define COREWISE_LOCATE_FINDER_H

#include "base/map.h"
#include "base/strings.h"
#include "binary/image.h"
#include "locate/debuginfod.h"
#include "locate/packages.h"

struct search_options {
    const char *exe;
    struct string_list folders; /* --search */
    const char *sysroot;
    struct string_list modules; /* --module, as typed */
    bool debuginfod;
    double download_seconds; /* the longest that one core waits for servers */
};

struct finder {
    const struct search_options *options;
    struct image_cache *cache;
    struct packages
        *packages; /* opens the paths that the finder gives, which may lead into archives */
    const char *core_folder; /* NULL for a core on standard input */

    /* Private. */
    struct arena *arena;
    struct folder_index *index;
    struct sysroot *sysroot; /* opened on first use */
    struct map split;        /* by folder: a .dwo or .dwp file there, or "" */
    struct downloader downloader;
};

/* Borrows the options. */
struct finder *finder_open(const struct search_options *options);
void finder_close(struct finder *finder);
SCOPED_POINTER(finder_close, struct finder)

/* False if an archive that --search or --sysroot names has turned out unreadable. */
bool finder_check(const struct finder *finder, struct error *err);

/* Turns to the next core, whose arena this is. Images that earlier cores used may be closed. */
void finder_begin(struct finder *finder, const char *core_path, struct arena *arena);

/* Whether a .dwo or .dwp file lies in the folder, which may be NULL. */
bool finder_sees_split_files(struct finder *finder, const char *folder);

/* FOLDER/.build-id/ab/cdef and the suffix; NULL for an ID that is too short. */
const char *finder_build_id_path(const char *folder, struct bytes build_id, const char *suffix,
                                 struct arena *arena);

/* Where `collect` leaves a file by build ID: in .build-id/ beside the core, and beside it. */
struct string_list finder_collected(struct finder *finder, struct bytes build_id,
                                    const char *suffix, struct arena *arena);

/* These give paths worth trying, best first. The caller checks what is there, if anything. */

/* Where a path from the crashed machine is here: itself, or its place under --sysroot. NULL if
 * nothing is at that place. */
const char *finder_rooted(struct finder *finder, const char *path);
/* --exe, files named after it beside the core, and every file under --search with that build ID:
 * binaries and debug files alike. The first call reads the head of each file under --search. */
struct string_list finder_by_build_id(struct finder *finder, struct bytes build_id,
                                      struct arena *arena);
/* Files with that last component: beside the core, then under --search. */
struct string_list finder_by_name(struct finder *finder, const char *name, struct arena *arena);
/* A local copy of the file from a debuginfod server. Nothing at all without --debuginfod. */
struct download finder_download(struct finder *finder, enum download_kind what,
                                struct bytes build_id);
/* What may have hidden a file that was looked for. `path` is its recorded one, or NULL. */
struct warning finder_blind_spot(struct finder *finder, const char *path);

#endif
