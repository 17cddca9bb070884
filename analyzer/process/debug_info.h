/* A module's DWARF, joined from whichever files hold it. Addresses are the file's own. */
#ifndef COREWISE_PROCESS_DEBUG_INFO_H
#define COREWISE_PROCESS_DEBUG_INFO_H

#include "binary/dwarf/info.h"
#include "process/process.h"

/* The unit whose code covers `address`, or NULL. It lives as long as the module's image. */
struct debug_unit *debug_unit_at(struct module *module, uint64_t address);
/* Each unit in turn, from an `offset` of 0, which it moves on; then NULL. */
struct debug_unit *debug_unit_next(struct module *module, uint64_t *offset);
/* Says that `address` will be asked for. */
void debug_expect(struct module *module, uint64_t address);
/* The paths of its separate debug file, its dwz file and its .dwo files, in `arena`. */
struct string_list debug_files(struct module *module, struct arena *arena);
/* Its .debug_frame, or NULL. */
Dwarf_CFI *debug_frame_cfi(struct module *module);

#endif
