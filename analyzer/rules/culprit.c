#include "rules/culprit.h"

/* How far from the fault a frame of signature.cut is looked for. */
enum { CUT_REACH = 64 };

bool culprit_passes_over(struct rules *rules, const struct crash *crash, const struct frame *frame)
{
    return !frame_is_seen(frame) || frame->signal_frame ||
           rules_frame_in_set(rules, "signature.skip", crash, frame);
}

/* The first frame beyond the outermost cut. Code that a signal interrupted did not call the
 * handler that then faulted, so the search ends at a signal frame. */
static size_t first_uncut(struct rules *rules, const struct crash *crash,
                          const struct thread *thread)
{
    size_t first = thread->fault_frame;
    size_t looked_at = 0;
    for (size_t i = first; i < thread->frame_count && looked_at < CUT_REACH; i++) {
        const struct frame *frame = &thread->frames[i];
        if (frame->signal_frame)
            break;
        if (!frame_is_seen(frame))
            continue;
        looked_at++;
        if (rules_frame_in_set(rules, "signature.cut", crash, frame))
            first = i + 1;
    }
    return first;
}

struct culprit culprit_in_thread(struct rules *rules, const struct crash *crash,
                                 const struct thread *thread)
{
    struct culprit culprit = {0};
    for (size_t i = first_uncut(rules, crash, thread); i < thread->frame_count; i++) {
        const struct frame *frame = &thread->frames[i];
        if (culprit_passes_over(rules, crash, frame))
            continue;
        if (!rules_frame_in_set(rules, "signature.wrapper", crash, frame)) {
            culprit.found = true;
            culprit.frame = i;
            return culprit;
        }
        culprit.has_wrapper = true;
        culprit.wrapper = i;
    }
    /* A wrapper that nobody ordinary called is the best that there is. */
    return (struct culprit){.found = culprit.has_wrapper, .frame = culprit.wrapper};
}

struct culprit culprit_choose(struct rules *rules, const struct crash *crash)
{
    const struct thread *thread = crash_thread(crash);
    return thread ? culprit_in_thread(rules, crash, thread) : (struct culprit){0};
}
