/* Split DWARF: joins a skeleton unit to its .dwo file. */
#ifndef COREWISE_MODULES_DEBUG_SPLIT_H
#define COREWISE_MODULES_DEBUG_SPLIT_H

#include "modules/debug_info.h"
#include "modules/debug_wrapper.h"

/* If `unit` is a skeleton and its file is found, sets its `root`, which `wrapper` then holds. */
bool debug_split_open(struct module *module, struct debug_unit *unit,
                      struct debug_wrapper *wrapper);

#endif
