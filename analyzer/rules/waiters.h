/* Where the program's own code waits, in a crash that has tasks. */
#ifndef COREWISE_RULES_WAITERS_H
#define COREWISE_RULES_WAITERS_H

#include "rules/rules.h"

/* Sets `own_frame` and `idle` in every stack, and the fact tasks.waits. */
void waiters_describe(struct rules *rules, struct crash *crash);

#endif
