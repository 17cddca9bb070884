/* Decides which thread crashed. The one that took the last signal may be a bystander. */
#ifndef COREWISE_FACTS_ONSET_H
#define COREWISE_FACTS_ONSET_H

#include "facts/facts.h"

/* Fills the crash's threads with their frames, the crashed one first, and gives the subject for
 * facts_gather(). The others keep the dump's order, but that a thread which gives up the first
 * place takes the other's. `scratch` is reset for each thread. */
struct subject onset_find(struct process *process, enum unwinder unwinder,
                          const struct symbol_options *symbols, struct arena *scratch);

#endif
