/* Which modules the program was linked to, and which it loaded itself. */
#ifndef COREWISE_PROCESS_LINKAGE_H
#define COREWISE_PROCESS_LINKAGE_H

#include "process/process.h"

/* Whether no other module lists it as needed. False where a binary that might is missing. */
bool module_is_plugin(struct module *module);

#endif
