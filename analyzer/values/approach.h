/* The instructions that must have run just before one instruction, and what they left where. */
#ifndef COREWISE_VALUES_APPROACH_H
#define COREWISE_VALUES_APPROACH_H

#include "frames/code_place.h"
#include "unwind/unwind.h"

enum { LONGEST_APPROACH = 24 };

struct approach_step {
    uint64_t address; /* a live one */
    struct instruction instruction;
};

/* No jump is known to lead into it, except to its first step. */
struct approach {
    struct approach_step steps[LONGEST_APPROACH]; /* the last one holds the place's address */
    size_t count;                                 /* 0 when the code cannot be decoded */
};

/* `place` is the frame's, and has at least one scope.  */
void approach_decode(const struct physical_frame *frame, struct code_place *place,
                     struct approach *approach);
/* The last step before `step` that changed the register. */
bool approach_writer(const struct approach *approach, int slot, size_t step, size_t *writer);

#endif
