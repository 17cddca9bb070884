/* Turns printed threads into the crash's, folding deep ones and finding their recursion. */
#include <inttypes.h>

#include "base/limits.h"
#include "model/signal.h"
#include "text/session.h"

enum {
    RECURRENCES = 4,       /* that make a function part of a recursion */
    SURELY_RECURSIVE = 30, /* frames */
};

static bool follows(const struct printed_thread *thread, size_t index)
{
    return thread->frames[index]->number == (index ? thread->frames[index - 1]->number + 1 : 0);
}

static enum stop stop_of(const struct printed_thread *thread)
{
    static const char *const outermost[] = {"main",    "_start",   "clone",       "clone3",
                                            "__clone", "__clone3", "thread_start"};
    const struct printed_frame *last = thread->frames[thread->frame_count - 1];
    for (size_t i = 0; i < COUNT_OF(outermost); i++)
        if (string_equal(last->frame.function, outermost[i]))
            return STOP_OUTERMOST;
    if (thread->stop != STOP_UNKNOWN && thread->stop_after == last->number)
        return thread->stop;
    /* No thread begins in a recursion. gdb says that it cut a listing only to a terminal. */
    size_t recurrences = 0;
    for (size_t i = 0; last->frame.function && i < thread->frame_count; i++)
        recurrences += string_equal(thread->frames[i]->frame.function, last->frame.function);
    const uint64_t *cuts = last->format->silent_cuts;
    bool is_full = last->number + 1 == cuts[0] || last->number + 1 == cuts[1];
    return is_full || recurrences >= RECURRENCES ? STOP_LIMIT : STOP_UNKNOWN;
}

/* A thread has room for one gap, so all between the first gap and the last goes into it. */
static void fold(const struct printed_thread *printed, struct thread *thread, struct arena *arena)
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
    for (size_t i = 0; i < count; i++)
        if (i < inner || i >= outer)
            thread->frames[thread->frame_count++] = printed->frames[i]->frame;
    if (thread->fault_frame >= inner)
        thread->fault_frame = 0;
}

/* A text that is cut off may end in a function that was inlined into the recursion all along. */
static bool recurs_before(const struct printed_thread *thread, size_t index)
{
    size_t count = 0;
    for (size_t i = 0; i < index; i++)
        count +=
            string_equal(thread->frames[i]->frame.function, thread->frames[index]->frame.function);
    return count >= RECURRENCES;
}

static void set_recursion(const struct printed_thread *thread, size_t fault, struct crash *crash)
{
    struct arena *arena = crash->arena;
    struct map counts = {0};
    struct string_list recurring = {0};
    for (size_t i = fault; i < thread->frame_count; i++) {
        const struct frame *frame = &thread->frames[i]->frame;
        if (!frame->function || frame->inlined)
            continue;
        size_t *count = map_get_named(&counts, frame->function);
        if (!count)
            map_put_named(&counts, frame->function, count = ARENA_NEW(arena, size_t), arena);
        if (++*count == RECURRENCES)
            string_list_add(&recurring, frame->function, arena);
    }
    string_list_sort_unique(&recurring);
    crash_set_list(crash, FACT_RECURSION_FUNCTIONS, recurring);
    if (recurring.count == 0)
        return;

    uint64_t depth = 0;
    size_t outermost = fault;
    for (size_t i = fault; i < thread->frame_count; i++) {
        const struct printed_frame *printed = thread->frames[i];
        const size_t *count = printed->frame.function && !printed->frame.inlined
                                  ? map_get_named(&counts, printed->frame.function)
                                  : NULL;
        if (!count || *count < RECURRENCES)
            continue;
        /* Frames left out between two of the recursion's are the recursion's. */
        depth +=
            1 + (depth ? printed->number - thread->frames[outermost]->number - (i - outermost) : 0);
        outermost = i;
    }
    crash_set_number(crash, FACT_RECURSION_DEPTH, depth);
    if (outermost + 1 < thread->frame_count && follows(thread, outermost + 1) &&
        !recurs_before(thread, outermost + 1))
        crash_set_text(crash, FACT_RECURSION_ENTRY, thread->frames[outermost + 1]->frame.function);
    if (depth >= SURELY_RECURSIVE && thread->frames[fault]->variables_unreadable)
        crash_set_bool(crash, FACT_STACK_EXHAUSTED, true);
}

static void set_stack_facts(const struct printed_thread *printed, const struct thread *thread,
                            struct crash *crash)
{
    uint64_t depth = printed->frames[printed->frame_count - 1]->number + 1;
    for (size_t i = 0; i < printed->frame_count; i++)
        depth -= printed->frames[i]->frame.inlined;
    if (thread->stop == STOP_OUTERMOST || thread->stop == STOP_UNKNOWN)
        crash_set_number(crash, FACT_STACK_DEPTH, depth);
    set_recursion(printed, thread->fault_frame, crash);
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
        if (thread->frame_count && signals_show_crash(thread))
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
    thread->stop = stop_of(printed);
    thread->fault_frame = crashed ? signals_find_fault_frame(session, printed) : 0;
    fold(printed, thread, crash->arena);
    if (crashed)
        set_stack_facts(printed, thread, crash);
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
        if (thread->frame_count && thread != chosen && thread != crashed)
            add_thread(session, thread, false, crash);
    }
    if (session->lists_all_threads && !session->has_further_threads)
        crash_set_number(crash, FACT_PROCESS_THREADS, crash->thread_count);
}
