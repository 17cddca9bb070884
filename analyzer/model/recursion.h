/* Finds the recursion in a thread, whether a core or a text gave its frames. */
#ifndef COREWISE_MODEL_RECURSION_H
#define COREWISE_MODEL_RECURSION_H

#include "model/crash.h"

struct recursion {
    struct string_list functions; /* sorted; the rest is set only if there are any */
    uint64_t depth;
    const struct frame *innermost, *outermost;
    const struct frame *entry; /* the caller of `outermost`; NULL if it was left out */
};

/* weights[i] is how many frames of the whole stack the thread's frame i stands for, so that those
 * which were folded away count too. With NULL each stands for itself. */
struct recursion recursion_find(const struct thread *thread, const uint64_t *weights,
                                struct arena *arena);

/* As `functions` has it: the same for every frame of one function, named or not. NULL for a frame
 * that nothing shows to be code. */
const char *recursion_function_of(const struct frame *frame, struct arena *arena);

void recursion_set_facts(const struct recursion *recursion, struct crash *crash);

#endif
