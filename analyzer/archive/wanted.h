/* The binaries that will be asked for, so that one pass through an archive can unpack them. */
#ifndef COREWISE_ARCHIVE_WANTED_H
#define COREWISE_ARCHIVE_WANTED_H

#include "base/map.h"

struct dump;

struct wanted {
    struct arena *arena;
    struct map keys; /* build IDs in hex, and file names */
};

/* `key` may be NULL. */
void wanted_add(struct wanted *wanted, const char *key);
void wanted_add_dump(struct wanted *wanted, const struct dump *dump);

/* In hex, from the first bytes of an ELF file; or NULL. `*has_more` says whether notes lie beyond
 * them. */
const char *wanted_id_in(struct bytes head, bool *has_more, struct arena *arena);

#endif
