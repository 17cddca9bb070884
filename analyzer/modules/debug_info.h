/* A module's debug information, wherever it is kept. Nothing is inflated until it is needed. */
#ifndef COREWISE_MODULES_DEBUG_INFO_H
#define COREWISE_MODULES_DEBUG_INFO_H

#include <elfutils/libdw.h>

#include "modules/process.h"

/* The image that holds its DWARF, which may be the binary itself; NULL if there is none. */
struct image *debug_image(struct module *module);
/* Lives as long as the module's image; NULL if there is none. */
Dwarf *debug_dwarf(struct module *module);
/* Its .debug_frame, without the cost of the other sections; NULL if there is none. */
Dwarf_CFI *debug_frame_cfi(struct module *module);

#endif
