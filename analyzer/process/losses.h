/* Warns of what exists for a module but was not read. The readers cannot: their work is kept from
 * one core to the next, and each core's report needs the warning. */
#ifndef COREWISE_PROCESS_LOSSES_H
#define COREWISE_PROCESS_LOSSES_H

#include "process/process.h"

/* What a result rests on, and so which losses make its bucket weak. */
enum module_use {
    USE_NONE,
    USE_BINARY, /* a runtime library on a stack, whose debug files never move a bucket */
    USE_DEBUG_INFO,
};

/* For each module that a stack runs through. */
void losses_note_use(struct module *module, enum module_use use);
/* Of the modules that were used or consulted so far, and of folders that do not exist. */
void losses_warn(struct process *process);
/* Of what a limit keeps from being read in its headers and notes. */
void losses_warn_of_headers(struct module *module);

#endif
