/* What an argument was when its function was entered, from the caller's record of the call. */
#ifndef COREWISE_VALUES_ENTRY_VALUE_H
#define COREWISE_VALUES_ENTRY_VALUE_H

#include "values/frame_view.h"

/* `op` is a DW_OP_entry_value or DW_OP_GNU_parameter_ref of `expression`. False unless it is
 * certain that the next frame called this very function, and did so once. */
bool entry_value_find(const struct frame_view *view, const struct expression *expression,
                      const Dwarf_Op *op, uint64_t *value);

#endif
