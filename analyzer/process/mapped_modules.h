/* The modules that a core's mappings show. The search starts from mappings of code, so files that
 * are mapped as data cost no reads, however many there are. */
#ifndef COREWISE_PROCESS_MAPPED_MODULES_H
#define COREWISE_PROCESS_MAPPED_MODULES_H

#include "process/module_list.h"

/* Adds those whose ELF header is in the core, whether or not a file backs them. */
void mapped_modules_add_with_headers(struct process *process);
/* Adds the other files that have code mapped. */
void mapped_modules_add_without_headers(struct process *process);

/* Gives a module the extent of the run of one file's mappings that `mapping` is in. */
void mapped_modules_span(struct module *module, const struct mapping *mapping);
/* Whether it is shared or huge anonymous memory, to which the kernel gives a name. */
bool mapping_is_anonymous(const struct mapping *mapping);

#endif
