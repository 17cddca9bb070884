/* Turns printed threads into the crash's, folding deep ones and finding their recursion. */
#include <inttypes.h>

#include "base/limits.h"
#include "model/recursion.h"
#include "model/signal.h"
#include "text/session.h"

enum {
    SURELY_RECURSIVE = 30, /* frames */
};

static bool follows(const struct printed_thread *thread, size_t index)
{
    return thread->frames[index]->number == (index ? thread->frames[index - 1]->number + 1 : 0);
}

static enum stop stop_of(const struct printed_thread *thread, bool ends_in_recursion)
{
    static const char *const outermost[] = {"main",    "_start",   "clone",       "clone3",
                                            "__clone", "__clone3", "thread_start"};
    const struct printed_frame *last = thread->frames[thread->frame_count - 1];
    for (size_t i = 0; i < COUNT_OF(outermost); i++)
        if (string_equal(last->frame.function, outermost[i]))
            return STOP_OUTERMOST;
    if (thread->stop != STOP_UNKNOWN && thread->stop_after == last->number)
        return thread->stop;
    const uint64_t *cuts = last->format->silent_cuts;
    bool is_full = last->number + 1 == cuts[0] || last->number + 1 == cuts[1];
    /* No thread begins in a recursion. gdb says that it cut a listing only to a terminal. */
    return is_full || ends_in_recursion ? STOP_LIMIT : STOP_UNKNOWN;
}

/* A thread has room for one gap, so all between the first gap and the last goes into it. Returns
 * the weights for recursion_find(): a frame that is left out adds to one of the same function. */
static const uint64_t *fold(const struct printed_thread *printed, struct thread *thread,
                            struct arena *arena)
{
    size_t count = printed->frame_count;
    size_t inner = 0;
    while (inner < count && inner < thread->fault_frame + LIMIT_INNER_FRAMES &&
           follows(printed, inner))
        inner++;
    size_t outer = count;
    while (outer > inner && count - outer < LIMIT_OUTER_FRAMES &&
           (outer == count || follows(printed, outer)))
        outer--;
    if (outer < count) {
        thread->elided_count = printed->frames[outer]->number - inner;
        thread->elided_at = thread->elided_count ? inner : 0;
    }
    thread->frames = ARENA_ARRAY(arena, struct frame, inner + count - outer);
    uint64_t *weights = ARENA_ARRAY(arena, uint64_t, inner + count - outer);
    struct map alike[2] = {0}; /* by whether they are inlined */
    for (size_t i = 0; i < count; i++) {
        const struct frame *frame = &printed->frames[i]->frame;
        const char *function =
            i >= thread->fault_frame ? recursion_function_of(frame, arena) : NULL;
        uint64_t *weight = function ? map_get_named(&alike[frame->inlined], function) : NULL;
        if (i < inner || i >= outer) {
            weight = &weights[thread->frame_count];
            thread->frames[thread->frame_count++] = *frame;
            if (function)
                map_put_named(&alike[frame->inlined], function, weight, arena);
        }
        if (weight)
            ++*weight;
    }
    if (thread->fault_frame >= inner)
        thread->fault_frame = 0;
    return weights;
}

static void set_stack_facts(const struct printed_thread *printed, const struct thread *thread,
                            const struct recursion *recursion, struct crash *crash)
{
    uint64_t depth = printed->frames[printed->frame_count - 1]->number + 1;
    for (size_t i = 0; i < printed->frame_count; i++)
        depth -= printed->frames[i]->frame.inlined;
    if (thread->stop == STOP_OUTERMOST || thread->stop == STOP_UNKNOWN)
        crash_set_number(crash, FACT_STACK_DEPTH, depth);
    recursion_set_facts(recursion, crash);
    if (recursion->depth >= SURELY_RECURSIVE &&
        printed->frames[thread->fault_frame]->variables_unreadable)
        crash_set_bool(crash, FACT_STACK_EXHAUSTED, true);
    if (printed->frames[0]->number > 0)
        crash_warn(crash, "backtrace-partial",
                   "the backtrace begins at frame %" PRIu64
                   ", so the place of the crash is missing",
                   printed->frames[0]->number);
}

/* Unless the text says which it is, the crashed thread is the one that a bare `bt` showed, or one
 * that is on its way to abort, or else gdb's first. */
const struct printed_thread *stacks_crashed_thread(const struct session *session)
{
    if (session->frames_are_stale && session->is_live && signal_dumps_core(session->signal))
        return NULL; /* only an earlier stop was shown */
    if (session->crashed && session->crashed->frame_count)
        return session->crashed;
    if (session->selected && session->selected->frame_count)
        return session->selected;
    const struct printed_thread *best = NULL;
    for (size_t i = 0; i < session->thread_count; i++) {
        const struct printed_thread *thread = session->threads[i];
        if (thread->frame_count && signals_show_crash(session, thread))
            return thread;
        if (thread->frame_count && (!best || thread->number < best->number))
            best = thread;
    }
    return best;
}

/* gdb shows frame 0 as it opens a core of one thread, before anything has named that thread. */
static bool repeats(const struct printed_thread *unnamed, const struct printed_thread *thread)
{
    const struct frame *a = &unnamed->frames[0]->frame;
    const struct frame *b = thread->frame_count ? &thread->frames[0]->frame : NULL;
    return thread != unnamed && b && thread->frame_count >= unnamed->frame_count &&
           a->pc == b->pc && a->line == b->line && string_equal(a->function, b->function);
}

static const struct printed_thread *named_twin(const struct session *session,
                                               const struct printed_thread *crashed)
{
    const struct printed_thread *twin = NULL;
    for (size_t i = 0; !crashed->number && !crashed->tid && i < session->thread_count; i++) {
        const struct printed_thread *thread = session->threads[i];
        if (repeats(crashed, thread) && (!twin || thread->number < twin->number))
            twin = thread;
    }
    return twin ? twin : crashed;
}

static void add_thread(const struct session *session, const struct printed_thread *printed,
                       bool crashed, struct crash *crash)
{
    struct thread *thread = ARENA_PUSH(crash->arena, crash->threads, crash->thread_count);
    thread->tid = printed->tid;
    thread->crashed = crashed;
    thread->fault_frame = crashed ? signals_find_fault_frame(session, printed) : 0;
    const uint64_t *weights = fold(printed, thread, crash->arena);
    struct recursion recursion = recursion_find(thread, weights, crash->arena);
    thread->stop =
        stop_of(printed, recursion.outermost == &thread->frames[thread->frame_count - 1]);
    if (crashed)
        set_stack_facts(printed, thread, &recursion, crash);
}

static void add_task(const struct printed_thread *printed, struct crash *crash)
{
    struct thread *stack = ARENA_NEW(crash->arena, struct thread);
    fold(printed, stack, crash->arena);
    *ARENA_PUSH(crash->arena, crash->tasks, crash->task_count) =
        (struct task){(int64_t)printed->number, "goroutine", printed->state, .stack = stack};
}

void stacks_build(struct session *session, struct crash *crash)
{
    const struct printed_thread *chosen = stacks_crashed_thread(session);
    if (!chosen)
        return;
    const struct printed_thread *crashed = named_twin(session, chosen);
    add_thread(session, crashed, true, crash);
    for (size_t i = 0; i < session->thread_count; i++) {
        const struct printed_thread *thread = session->threads[i];
        if (thread->frame_count && thread->state && !string_starts_with(thread->state, "running"))
            add_task(thread, crash);
        else if (thread->frame_count && thread != chosen && thread != crashed)
            add_thread(session, thread, false, crash);
    }
    if (session->lists_all_threads && !session->has_further_threads)
        crash_set_number(crash, FACT_PROCESS_THREADS, crash->thread_count);
}
