/* Finds a caller where the unwind tables do not. */
#ifndef COREWISE_UNWIND_FALLBACK_H
#define COREWISE_UNWIND_FALLBACK_H

#include "unwind/step.h"

/* For an interrupted frame whose PC is not in code. */
enum stop fallback_from_bad_pc(struct step *step);
/* For a frame whose row is doubtful. */
enum stop fallback_check_tables(struct step *step);
/* `by_tables` is why step_by_tables() found no caller. */
enum stop fallback_step(struct step *step, enum stop by_tables);

#endif
