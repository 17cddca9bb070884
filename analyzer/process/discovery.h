/* Works out which binaries a process had loaded, and where. No one source is complete, so it joins
 * them all: mapped files, ELF headers in memory, the auxiliary vector, the link map and --module.
 */
#ifndef COREWISE_PROCESS_DISCOVERY_H
#define COREWISE_PROCESS_DISCOVERY_H

#include "process/process.h"

/* Fills the process's modules and executable. Fails only on a bad --exe or --module. */
bool discover_modules(struct process *process, struct error *err);

#endif
