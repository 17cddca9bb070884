/* The modules of a dump that lists them, as a minidump does. */
#ifndef COREWISE_PROCESS_LISTED_MODULES_H
#define COREWISE_PROCESS_LISTED_MODULES_H

#include "process/module_list.h"

void listed_modules_add(struct process *process);
/* Where a library that is listed by its name alone may be. */
struct string_list listed_modules_usual_paths(const struct module *module);
/* Whether the ID that the dump lists is this file's. */
bool listed_modules_identify(const struct module *module, struct image *image);

#endif
