/* Split DWARF: joins a skeleton unit to its .dwo file. */
#ifndef COREWISE_BINARY_DWARF_SPLIT_H
#define COREWISE_BINARY_DWARF_SPLIT_H

#include "binary/dwarf/info.h"
#include "binary/dwarf/wrapper.h"

/* If `unit` is a skeleton and its file is found, sets its `root`, which `wrapper` then holds. */
bool debug_split_open(struct module *module, struct debug_unit *unit,
                      struct debug_wrapper *wrapper);

#endif
