/* Recognises the first frame of a stack where no table marks it. */
#ifndef COREWISE_UNWIND_OUTERMOST_H
#define COREWISE_UNWIND_OUTERMOST_H

#include "unwind/step.h"

bool outermost_of_process(const struct step *step);
bool outermost_of_thread(const struct step *step);
/* makecontext() and its kin plant the start of a function as a return address. */
bool outermost_of_fiber(const struct step *step);
bool outermost_by_back_chain(const struct step *step);

/* For a frame whose return address is 0. Many stacks begin so; but one that was smashed with zeros
 * has return addresses further up, from `start` on. */
bool outermost_below(const struct step *step, uint64_t start);

#endif
