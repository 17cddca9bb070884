/* Where the process's environment lies, so that no report shows it. */
#ifndef COREWISE_PROCESS_ENVIRONMENT_H
#define COREWISE_PROCESS_ENVIRONMENT_H

#include "process/process.h"

/* Whether `address` may be in one of its variables. A copy made by the program cannot be told. */
bool environment_holds(struct process *process, uint64_t address);
/* The variables that it began with, each ending in a NUL. Empty if the core lacks them. */
struct bytes environment_at_start(struct process *process);

#endif
