#include "unwind/fold.h"

#include "unwind/step.h"

void fold_start(struct fold *fold, size_t outer)
{
    fold->inner = LIMIT_INNER_FRAMES;
    fold->outer = outer;
    fold->depth = 0;
    fold->next = 0;
}

void fold_skip_to(struct fold *fold, uint64_t depth)
{
    fold->depth = depth;
    fold->next = fold->inner + (size_t)((depth - fold->inner) % (fold->outer + 1));
}

void fold_keep_from_next(struct fold *fold)
{
    if (fold->depth <= fold->inner)
        fold->inner = (size_t)smaller_of(fold->depth + LIMIT_INNER_FRAMES, FOLD_MOST_INNER);
}

static size_t kept_count(const struct fold *fold)
{
    return (size_t)smaller_of(fold->depth, fold->inner + fold->outer);
}

static uint64_t elided_count(const struct fold *fold)
{
    return fold->depth - kept_count(fold);
}

static const struct physical_frame *kept_frame(const struct fold *fold, size_t index)
{
    if (index < fold->inner)
        return &fold->frames[index];
    uint64_t past_inner = index - fold->inner + elided_count(fold);
    return &fold->frames[fold->inner + past_inner % (fold->outer + 1)];
}

bool fold_holds(const struct fold *fold, const struct arch *arch,
                const struct physical_frame *frame)
{
    for (size_t i = 0; i < kept_count(fold); i++) {
        const struct physical_frame *kept = kept_frame(fold, i);
        if (kept->registers.pc == frame->registers.pc &&
            frame_sp(arch, kept) == frame_sp(arch, frame))
            return true;
    }
    return false;
}

bool fold_index(const struct fold *fold, uint64_t depth, size_t *index)
{
    if (depth >= fold->inner && depth - fold->inner < elided_count(fold))
        return false;
    *index = (size_t)(depth < fold->inner ? depth : depth - elided_count(fold));
    return true;
}

void fold_finish(const struct fold *fold, struct arena *arena, struct stack *stack)
{
    stack->frame_count = kept_count(fold);
    stack->elided_count = elided_count(fold);
    stack->elided_at = stack->elided_count ? fold->inner : 0;
    stack->frames = arena_copy(arena, fold->frames, stack->frame_count * sizeof *stack->frames);
    for (size_t i = fold->inner; i < stack->frame_count; i++)
        stack->frames[i] = *kept_frame(fold, i);
}
