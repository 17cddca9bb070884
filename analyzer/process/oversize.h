/* Warns of what a limit keeps from being read in a module's files. The readers cannot: their work
 * is kept from one core to the next, and each core's report needs the warning. */
#ifndef COREWISE_PROCESS_OVERSIZE_H
#define COREWISE_PROCESS_OVERSIZE_H

#include "process/process.h"

/* In its headers and notes, and in the search for its binary. */
void oversize_warn_of_binary(struct module *module);
/* For a module in which an address has turned out to have no symbol. */
void oversize_warn_of_symbols(struct module *module);
/* For a module whose debug information has been asked for. */
void oversize_warn_of_debug_info(struct module *module);

#endif
