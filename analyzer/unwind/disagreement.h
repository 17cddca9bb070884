/* Says where, and why, libunwind's stack parts from the native one. */
#ifndef COREWISE_UNWIND_DISAGREEMENT_H
#define COREWISE_UNWIND_DISAGREEMENT_H

#include "unwind/unwind.h"

void disagreement_warn(struct process *process, const struct stack *native,
                       const struct stack *other);

#endif
