/* One step up a stack: from a frame to its caller. */
#ifndef COREWISE_UNWIND_STEP_H
#define COREWISE_UNWIND_STEP_H

#include "unwind/place.h"
#include "unwind/unwind.h"

/* What a step gives when it has found the caller. */
#define STEP_TAKEN STOP_UNKNOWN

struct step {
    struct reader *reader;
    struct physical_frame *frame; /* gains its CFA */
    struct place *place;

    struct physical_frame *caller; /* gains its registers, trust and `interrupted` */
    struct place *caller_place;
    uint64_t return_address_at; /* 0 unless it was in memory */
};

/* By a signal frame or the unwind tables. STOP_NO_UNWIND_INFO where there are none. */
enum stop step_by_tables(struct step *step);
/* A caller whose PC cannot be code is STOP_STACK_CORRUPT; `caller` still holds that PC. */
enum stop step_by_row(struct step *step, const struct row *row, enum trust trust);
/* As if the frame's function had only just been called. */
enum stop step_from_entry(struct step *step, enum trust trust);

uint64_t frame_sp(const struct arch *arch, const struct physical_frame *frame);

#endif
