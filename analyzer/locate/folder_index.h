/* The files under the --search folders, by name and by build ID. Each index is made on first use.
 */
#ifndef COREWISE_LOCATE_FOLDER_INDEX_H
#define COREWISE_LOCATE_FOLDER_INDEX_H

#include "base/strings.h"
#include "binary/image.h"

struct folder_index;

/* Lives in `arena`, as do the lists that it gives. */
struct folder_index *folder_index_new(struct string_list folders, struct arena *arena);

/* In the order of the folders, and then of the paths. */
struct string_list folder_index_named(struct folder_index *index, const char *name);
struct string_list folder_index_with_id(struct folder_index *index, const char *hex_build_id);
/* The first thing that kept a file out of it, if any has. */
struct image_loss folder_index_blind_spot(const struct folder_index *index);

#endif
