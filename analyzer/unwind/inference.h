/* Steps by what a frame's own instructions say, and the checks that any guessed step must pass. */
#ifndef COREWISE_UNWIND_INFERENCE_H
#define COREWISE_UNWIND_INFERENCE_H

#include "unwind/step.h"

enum inferred {
    INFERRED_NOTHING,
    INFERRED_CALLER,
    INFERRED_ZERO,          /* the return address is 0 */
    INFERRED_MISSING,       /* the return address is in a page that the core lacks */
    INFERRED_GARBAGE,       /* one reading of the code leads to a word that is no address of code */
    INFERRED_GARBAGE_TWICE, /* the prologue and the epilogue lead to the same such word */
};

enum inferred inference_step(struct step *step);

/* Whether the caller lies further up, after a call. */
bool inference_is_credible(const struct step *step);
/* Whether `row` leads to a credible caller. */
bool inference_try(struct step *step, const struct row *row, enum trust trust);
/* What `start`, taken for the start of the frame's function, would say of it. At most `effort`
 * instructions are followed. */
struct prologue inference_from(const struct step *step, uint64_t start, uint64_t effort,
                               struct arena *arena);
/* By a symbol or an FDE. */
bool inference_function_start(const struct step *step, uint64_t *start);

/* The call before the caller's PC. */
struct call inference_call(const struct step *step);
/* Whether the caller lies further up the same stack. */
bool inference_climbs(const struct step *step);

#endif
