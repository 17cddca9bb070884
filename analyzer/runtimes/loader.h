/* The dynamic loader, and what it leaves behind. */
#ifndef COREWISE_RUNTIMES_LOADER_H
#define COREWISE_RUNTIMES_LOADER_H

#include "process/memory.h"

bool loader_detect(const struct module *module);
/* The name of a library that was at `address` until it was unloaded, or NULL. */
const char *loader_unloaded_library(struct process *process, uint64_t address);

#endif
