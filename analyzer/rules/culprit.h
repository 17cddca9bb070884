/* Chooses the frame to blame, by the frame sets signature.cut, .skip and .wrapper. */
#ifndef COREWISE_RULES_CULPRIT_H
#define COREWISE_RULES_CULPRIT_H

#include "rules/rules.h"

struct culprit culprit_choose(struct rules *rules, const struct crash *crash);
/* The same for any thread; the indexes are then into that thread's frames. */
struct culprit culprit_in_thread(struct rules *rules, const struct crash *crash,
                                 const struct thread *thread);

/* Whether the frame can never be blamed: it is unseen, a signal trampoline or in signature.skip. */
bool culprit_passes_over(struct rules *rules, const struct crash *crash, const struct frame *frame);

#endif
