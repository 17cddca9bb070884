/* Which file holds a module's debug information and its full symbol table. */
#ifndef COREWISE_PROCESS_DEBUG_FILE_H
#define COREWISE_PROCESS_DEBUG_FILE_H

#include "process/process.h"

/* The image that holds its DWARF, which may be the binary itself; NULL if there is none. Like the
 * next four, it lives as long as the module's image. */
struct image *debug_image(struct module *module);
/* The image that holds its .symtab: the binary, its debug file or its MiniDebugInfo; or NULL. */
struct image *debug_symbols_image(struct module *module);
/* Whether that has passed over the binary's MiniDebugInfo for its size. */
bool debug_mini_is_too_large(struct image *binary);
/* Its separate debug file; NULL if it has none, or needs none. */
struct image *debug_separate_image(struct module *module);
/* The file into which dwz moved what its DWARF shares with other modules; or NULL. */
struct image *debug_shared_image(struct module *module);
/* The .dwp file that is named after it, and was first found to hold one of its units; or NULL. */
struct image *debug_package_image(struct module *module, uint64_t unit_id);

/* Whether it is an object that was never linked, as a JIT compiler hands over. */
bool debug_is_relocatable(const struct image *image);

#endif
