/* Counts how often each place occurs in a stack. */
#ifndef COREWISE_UNWIND_OCCURRENCES_H
#define COREWISE_UNWIND_OCCURRENCES_H

#include "unwind/place.h"
#include "unwind/unwind.h"

struct occurrences {
    struct stack *stack; /* NULL not to count */
    struct arena *arena;
    uint64_t depth; /* of the first frame that has not been counted */
};

/* A frame that is walked twice counts once. */
static inline void occurrences_count(struct occurrences *occurrences, struct place *place,
                                     uint64_t depth)
{
    struct stack *stack = occurrences->stack;
    if (!stack || depth < occurrences->depth)
        return;
    if (place->occurrence >= stack->occurrence_count ||
        stack->occurrences[place->occurrence].address != place->address) {
        place->occurrence = stack->occurrence_count;
        *ARENA_PUSH(occurrences->arena, stack->occurrences, stack->occurrence_count) =
            (struct occurrence){.address = place->address};
    }
    stack->occurrences[place->occurrence].count++;
    occurrences->depth = depth + 1;
}

#endif
