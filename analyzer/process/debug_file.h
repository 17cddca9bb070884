/* Which file holds a module's debug information and its full symbol table. */
#ifndef COREWISE_PROCESS_DEBUG_FILE_H
#define COREWISE_PROCESS_DEBUG_FILE_H

#include "process/process.h"

struct debug_unit;

/* The image that holds its DWARF, which may be the binary itself; NULL if there is none. Like the
 * next ones, it lives as long as the module's image. */
struct image *debug_image(struct module *module);
/* The image that holds its .symtab: the binary, its debug file or its MiniDebugInfo; or NULL. */
struct image *debug_symbols_image(struct module *module);
/* Its separate debug file; NULL if it has none, or needs none. */
struct image *debug_separate_image(struct module *module);
/* The file into which dwz moved what its DWARF shares with other modules; or NULL. */
struct image *debug_shared_image(struct module *module);
/* If the unit is split, joins it to its part of a .dwp file, or else to its .dwo file. */
void debug_find_split(struct module *module, struct debug_unit *unit);

/* Whether some debug file was looked for and not found. */
bool debug_is_incomplete(struct image *binary);
/* Adds what has been lost of its debug files so far to a binary's own losses. */
void debug_gather_losses(struct image *binary);

#endif
