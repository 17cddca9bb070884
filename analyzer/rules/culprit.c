#include "rules/culprit.h"

enum {
    CUT_REACH = 64,     /* how far from the fault a frame of signature.cut is looked for */
    FAULT_REACH = 8,    /* and the user's code, beyond a library's that faulted... */
    REFUSAL_REACH = 32, /* ...or that stopped on purpose */
};

/* How likely code is to be the user's own, least first. */
enum ownership { OWNED_BY_LIBRARY, OWNED_BY_PACKAGE, OWNED_BY_PLUGIN, OWNED_BY_USER };

bool culprit_passes_over(struct rules *rules, const struct crash *crash, const struct frame *frame)
{
    return !frame_is_seen(frame) || frame->signal_frame ||
           rules_frame_in_set(rules, "signature.skip", crash, frame);
}

/* The first frame beyond the outermost cut. Code that a signal interrupted did not call the
 * handler that then faulted, so the search ends at a signal frame, unless that is cut itself. */
static size_t first_uncut(struct rules *rules, const struct crash *crash,
                          const struct thread *thread)
{
    size_t first = thread->fault_frame;
    size_t looked_at = 0;
    for (size_t i = first; i < thread->frame_count && looked_at < CUT_REACH; i++) {
        const struct frame *frame = &thread->frames[i];
        if (!frame_is_seen(frame))
            continue;
        looked_at++;
        if (rules_frame_in_set(rules, "signature.cut", crash, frame))
            first = i + 1;
        if (frame->signal_frame)
            break;
    }
    return first;
}

static struct culprit first_ordinary(struct rules *rules, const struct crash *crash,
                                     const struct thread *thread, size_t first)
{
    struct culprit culprit = {0};
    for (size_t i = first; i < thread->frame_count; i++) {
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

static enum ownership ownership_of(struct rules *rules, const struct crash *crash,
                                   const struct frame *frame)
{
    if (frame->language || rules_frame_in_set(rules, "signature.own", crash, frame))
        return OWNED_BY_USER;
    if (rules_frame_in_set(rules, "signature.library", crash, frame))
        return OWNED_BY_LIBRARY;
    if (!rules_frame_in_set(rules, "signature.installed", crash, frame))
        return OWNED_BY_USER;
    return frame->plugin ? OWNED_BY_PLUGIN : OWNED_BY_PACKAGE;
}

/* Code that many programs share is more often misused than wrong, so a caller that is more the
 * user's own takes the blame. The function that it called stays in the signature. */
static struct culprit most_own(struct rules *rules, const struct crash *crash,
                               const struct thread *thread, struct culprit culprit)
{
    bool faulted = crash_text_is(crash, FACT_SIGNAL_NAME, "SIGSEGV") ||
                   crash_text_is(crash, FACT_SIGNAL_NAME, "SIGBUS") ||
                   crash_text_is(crash, FACT_SIGNAL_NAME, "SIGFPE");
    const struct frame *frames = thread->frames;
    enum ownership best = ownership_of(rules, crash, &frames[culprit.frame]);
    size_t called = culprit.frame, looked_at = 0;
    for (size_t i = culprit.frame + 1; best != OWNED_BY_USER && i < thread->frame_count; i++) {
        const struct frame *frame = &frames[i];
        looked_at += !frame->inlined && frame_is_seen(frame);
        if (looked_at > (faulted ? FAULT_REACH : REFUSAL_REACH) || frame->signal_frame ||
            (frame->trust == TRUST_UNKNOWN && !frame->function && !frame->module) ||
            frame->guessed || frame->language || frame->interpreter ||
            (thread->elided_count && i == thread->elided_at) ||
            rules_frame_in_set(rules, "signature.dispatch", crash, frame))
            break;
        if (culprit_passes_over(rules, crash, frame))
            continue;
        enum ownership ownership = ownership_of(rules, crash, frame);
        if (ownership > best && (ownership != OWNED_BY_PLUGIN || looked_at <= FAULT_REACH)) {
            best = ownership;
            culprit = (struct culprit){.found = true,
                                       .frame = i,
                                       .has_wrapper = is_present(frames[called].function),
                                       .wrapper = called};
        }
        called = i;
    }
    return culprit;
}

struct culprit culprit_in_thread(struct rules *rules, const struct crash *crash,
                                 const struct thread *thread)
{
    struct culprit culprit =
        first_ordinary(rules, crash, thread, first_uncut(rules, crash, thread));
    return culprit.found ? most_own(rules, crash, thread, culprit) : culprit;
}

struct culprit culprit_choose(struct rules *rules, const struct crash *crash)
{
    const struct thread *thread = crash_thread(crash);
    return thread ? culprit_in_thread(rules, crash, thread) : (struct culprit){0};
}
