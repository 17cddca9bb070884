/* Finds the threads that can never go on, and puts that into words. */
#ifndef COREWISE_FACTS_DEADLOCK_H
#define COREWISE_FACTS_DEADLOCK_H

#include "runtimes/wait.h"

/* Fills in what each of the crash's threads waits for, and sets the facts about a deadlock.
 * `waits` has one entry for each of them. */
void deadlock_describe(const struct roster *roster, const struct wait *waits, struct crash *crash);

#endif
