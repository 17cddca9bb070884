/* Searches the stack for a frame's return address. Calls that have returned leave theirs behind, so
 * a word is believed only as far as the call before it, and the callers beyond it, bear it out. */
#ifndef COREWISE_UNWIND_SCAN_H
#define COREWISE_UNWIND_SCAN_H

#include "unwind/step.h"

enum scan_demand {
    /* The call leads to this frame's PC, by a prologue that puts the return address just there; or
     * into this frame's module, where its binary is missing. */
    SCAN_FOR_EVIDENCE,
    /* Or else the call might lead here. */
    SCAN_FOR_ANY,
};

/* Examines only the words below `end`. */
bool scan_step(struct step *step, enum scan_demand demand, uint64_t end);

/* Without the C library's file its signal trampoline cannot be read, but a fault's signal frame at
 * `sp` can. If there is one, the return address `pc` is known for a trampoline from now on. */
bool scan_finds_trampoline(const struct step *step, uint64_t pc, uint64_t sp);

#endif
