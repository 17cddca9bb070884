/* Optimisers give several failing paths of a function one shared call to abort() or a helper, and
 * DWARF then names one of those paths, or none. Each path still loads a message of its own, and
 * the one that was loaded leaves its address or its text on the stack. */
#ifndef COREWISE_FACTS_FRAME_TRAITS_MERGED_H
#define COREWISE_FACTS_FRAME_TRAITS_MERGED_H

#include "facts/frame_traits_code.h"

/* If the call at `*point`, made by `frame`, is shared and the stack shows which path led to it,
 * moves `*point` onto that path. */
bool merged_call_resolve(struct code_point *point, const struct physical_frame *frame);

#endif
