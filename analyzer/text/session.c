/* Sorts frames into threads, and keeps to one crash. */
#include "text/session.h"
#include "model/signal.h"

#include "base/limits.h"

struct printed_thread *session_thread(struct session *session, uint64_t number, int64_t tid)
{
    uint64_t key = number ? number << 1 : (uint64_t)tid << 1 | 1;
    struct printed_thread *thread = map_get(&session->threads_by_key, key);
    if (!thread) {
        thread = ARENA_NEW(session->arena, struct printed_thread);
        thread->number = number;
        map_put(&session->threads_by_key, key, thread, session->arena);
        if (session->thread_count < LIMIT_THREADS)
            *ARENA_PUSH(session->arena, session->threads, session->thread_count) = thread;
        else
            session->has_further_threads = true;
    }
    if (tid)
        thread->tid = tid;
    return thread;
}

static void forget_frames(struct session *session)
{
    for (struct printed_thread *thread; (thread = session->with_frames);) {
        session->with_frames = thread->next_with_frames;
        *thread = (struct printed_thread){.number = thread->number, .tid = thread->tid};
    }
    session->frames_are_stale = false;
    session->has_further_stacks = false;
    session->latest = NULL;
}

static bool contradicts(const struct printed_frame *a, const struct printed_frame *b)
{
    if (a->frame.has_pc && b->frame.has_pc)
        return a->frame.pc != b->frame.pc;
    return a->frame.function && b->frame.function &&
           !string_equal(a->frame.function, b->frame.function);
}

/* Numbers that start again begin another listing, which is of the selected thread unless it has a
 * heading. */
static void begin_listing(struct session *session)
{
    if (!session->listed && !session->selected)
        session->selected = session_thread(session, 0, 0);
    session->growing = session->listed ? session->listed : session->selected;
    session->listed = NULL;
    session->dropping = false;
}

void session_add_frame(struct session *session, const struct printed_frame *printed)
{
    /* A sanitizer's further stacks are of the allocation, and a debugger's says more than any. */
    bool after_sanitizer = session->latest && session->latest->dialect == DIALECT_SANITIZER;
    bool is_sanitizer = printed->dialect == DIALECT_SANITIZER;
    if (is_sanitizer && session->latest && (!after_sanitizer || printed->number == 0))
        session->dropping = true;
    if (is_sanitizer && session->dropping)
        return;
    if (session->closed) {
        session->has_further_stacks = true;
        return;
    }
    if (session->frames_are_stale || (after_sanitizer && !is_sanitizer))
        forget_frames(session);
    if (!session->latest || session->listed || printed->number <= session->latest->number)
        begin_listing(session);

    struct printed_thread *thread = session->growing;
    session->latest = arena_copy(session->arena, printed, sizeof *printed);
    const struct printed_frame *known = map_get(&thread->by_number, printed->number);
    if (known && contradicts(known, printed)) {
        session->dropping = true;
        session->has_further_stacks = true;
    }
    if (!known && !session->dropping) {
        if (thread->frame_count == 0) {
            thread->next_with_frames = session->with_frames;
            session->with_frames = thread;
        }
        map_put(&thread->by_number, printed->number, session->latest, session->arena);
        *ARENA_PUSH(session->arena, thread->frames, thread->frame_count) = session->latest;
    }
}

void session_note_signal(struct session *session, int signal)
{
    bool had_crashed = signal_dumps_core(session->signal);
    bool has_frames = session->latest && !session->frames_are_stale;
    if (session->closed || signal == 0 || (had_crashed && !signal_dumps_core(signal)))
        return;
    if (had_crashed && has_frames) {
        session->closed = true;
        return;
    }
    if (!had_crashed)
        session->first_signal = signal;
    session->signal = signal;
    session->frames_are_stale = session->latest != NULL;
}

void session_end_stack(struct session *session, enum stop stop)
{
    if (session->latest && !session->dropping && !session->closed) {
        session->growing->stop = stop;
        session->growing->stop_after = session->latest->number;
    }
}
