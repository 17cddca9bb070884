/* Holds the two ends of a stack of any depth, while it is being walked. */
#ifndef COREWISE_UNWIND_FOLD_H
#define COREWISE_UNWIND_FOLD_H

#include "base/limits.h"
#include "unwind/unwind.h"

/* Room for a crash handler's frames besides those from the fault on, at either end. */
enum {
    FOLD_MOST_INNER = 2 * LIMIT_INNER_FRAMES,
    FOLD_MOST_OUTER = LIMIT_INNER_FRAMES + LIMIT_OUTER_FRAMES,
};

/* The inner frames come first. The outer ones follow in a ring, with one spare place for a caller
 * that is still being sought. */
struct fold {
    size_t inner, outer; /* how many of each are kept */
    uint64_t depth;
    size_t next;
    struct physical_frame frames[FOLD_MOST_INNER + FOLD_MOST_OUTER + 1];
};

void fold_start(struct fold *fold, size_t outer);

/* Where the next frame is built, before fold_add() makes it part of the stack. */
static inline struct physical_frame *fold_spare(struct fold *fold)
{
    return &fold->frames[fold->next];
}

static inline void fold_add(struct fold *fold)
{
    fold->depth++;
    fold->next = fold->next == fold->inner + fold->outer ? fold->inner : fold->next + 1;
}

/* Passes over folded frames. At least `outer` more must then be added. */
void fold_skip_to(struct fold *fold, uint64_t depth);
/* Keeps LIMIT_INNER_FRAMES from the next frame on, if it is among the inner ones. */
void fold_keep_from_next(struct fold *fold);
/* Whether a kept frame has the PC and stack pointer of `frame`. */
bool fold_holds(const struct fold *fold, const struct arch *arch,
                const struct physical_frame *frame);
/* False if the frame at `depth` was folded away. */
bool fold_index(const struct fold *fold, uint64_t depth, size_t *index);
void fold_finish(const struct fold *fold, struct arena *arena, struct stack *stack);

#endif
