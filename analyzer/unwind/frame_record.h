/* Steps by the frame pointer, or by the back chain on CPUs that have one. */
#ifndef COREWISE_UNWIND_FRAME_RECORD_H
#define COREWISE_UNWIND_FRAME_RECORD_H

#include "unwind/step.h"

/* False unless it leads to a credible caller. */
bool frame_record_step(struct step *step);

#endif
