/* Optimisers give several failing paths of a function one shared call to abort() or a helper, and
 * DWARF then names one of those paths, or none. Each path still loads a message of its own, and
 * the one that was loaded leaves its address or its text on the stack. */
#ifndef COREWISE_FRAMES_MERGED_CALLS_H
#define COREWISE_FRAMES_MERGED_CALLS_H

#include "code/reading.h"
#include "unwind/unwind.h"

/* If the call at `*point`, made by `frame`, is shared and the stack shows which path led to it,
 * moves `*point` onto that path. */
bool merged_call_resolve(struct code_address *point, const struct physical_frame *frame);

#endif
