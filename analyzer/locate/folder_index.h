/* The files under the --search folders, by name and by build ID. Each index is made on first use.
 */
#ifndef COREWISE_LOCATE_FOLDER_INDEX_H
#define COREWISE_LOCATE_FOLDER_INDEX_H

#include "locate/packages.h"

struct folder_index;

/* Lives in `arena`. */
struct folder_index *folder_index_new(struct string_list folders, struct packages *packages,
                                      struct arena *arena);

/* These add to `found`: in the order of the folders, and then of the paths; members of archives
 * come last. */
void folder_index_named(struct folder_index *index, const char *name, struct string_list *found,
                        struct arena *arena);
void folder_index_with_id(struct folder_index *index, const char *hex_build_id,
                          struct string_list *found, struct arena *arena);
/* False if an archive that was given outright has turned out unreadable. */
bool folder_index_check(const struct folder_index *index, struct error *err);
/* The first thing that kept a file out of it, if any has. */
struct warning folder_index_blind_spot(const struct folder_index *index);

#endif
