/* The binaries that the user names: --exe, and --module in both its forms. */
#ifndef COREWISE_PROCESS_GIVEN_MODULES_H
#define COREWISE_PROCESS_GIVEN_MODULES_H

#include "process/process.h"

/* The ELF file that `option` names. NULL on failure. */
struct image *given_image(struct process *process, const char *option, const char *path,
                          struct error *err);
/* Adds each --module, or makes it the first choice for the module that is already there. */
bool given_modules_add(struct process *process, struct error *err);

#endif
