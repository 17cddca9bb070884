/* Where the process's environment lies, so that no report shows it. */
#ifndef COREWISE_PROCESS_ENVIRONMENT_H
#define COREWISE_PROCESS_ENVIRONMENT_H

#include "process/process.h"

/* Whether `address` may be in one of its variables. A copy made by the program cannot be told. */
bool environment_holds(struct process *process, uint64_t address);

#endif
