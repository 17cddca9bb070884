/* Crosses the middle of a deep stack, whose frames are counted but not kept. It follows only plain
 * rows, on one set of registers, which takes a quarter of the instructions of the general step. */
#ifndef COREWISE_UNWIND_SKIP_H
#define COREWISE_UNWIND_SKIP_H

#include "unwind/occurrences.h"

/* A frame that was found by its callee's row. */
struct position {
    struct registers registers;
    struct place *place;
    uint64_t depth;
};

/* Whether skip_frames() can follow it: all that it needs is stored near the CFA. */
bool skip_can_follow(const struct row *row, const struct arch *arch);

/* Returns the depth of the first frame that it could not step from. Since the outermost frames are
 * to be kept, `position` is moved only so far that at least `margin` frames lie before that one. */
uint64_t skip_frames(struct reader *reader, struct occurrences *occurrences, uint64_t margin,
                     struct position *position);

#endif
