/* Sorts frames into threads, and sees where another crash begins. */
#include "text/session.h"
#include "model/signal.h"

#include "base/limits.h"
#include "text/frame_line.h"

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

void session_forget_frames(struct session *session)
{
    for (struct printed_thread *thread; (thread = session->with_frames);) {
        session->with_frames = thread->next_with_frames;
        *thread = (struct printed_thread){.number = thread->number, .tid = thread->tid};
    }
    session->frames_are_stale = false;
    session->latest = NULL;
}

bool frames_contradict(const struct printed_frame *a, const struct printed_frame *b)
{
    return (a->frame.has_pc && b->frame.has_pc && a->frame.pc != b->frame.pc) ||
           (a->frame.function && b->frame.function &&
            !string_equal(a->frame.function, b->frame.function));
}

/* A live process's stack is that of a crash only once a fatal signal has come. */
static bool is_only_paused(const struct session *session)
{
    return session->is_live && !signal_dumps_core(session->signal) && !session_is_report(session);
}

bool session_in_set(const struct session *session, const char *set, const struct frame *frame)
{
    return session->knowledge->in_set(session->knowledge->rules, set, frame);
}

bool session_is_report(const struct session *session)
{
    return session->latest && session->format->is_report;
}

bool session_has_crash(const struct session *session)
{
    return signal_dumps_core(session->signal) || (session->latest && !is_only_paused(session));
}

bool session_close_if_crashed(struct session *session)
{
    return session->closed |= session_has_crash(session);
}

/* Numbers that start again begin another listing, which is of the selected thread unless it has a
 * heading. gdb lists all threads from the last to the first. */
static void begin_listing(struct session *session, const struct format *format)
{
    if (!session->latest)
        session->format = format;
    if (!session->listed || !session->latest || session->listed->number >= session->growing->number)
        session->listing_start = session->end;
    if (!session->listed && !session->selected)
        session->selected = session_thread(session, 0, 0);
    session->growing = session->listed ? session->listed : session->selected;
    session->listed = NULL;
}

/* Returns false if the frame is of another crash. */
static bool place_frame(struct session *session, const struct printed_frame *printed)
{
    bool begins = !session->latest || session->listed || printed->number <= session->latest->number;
    if (session->has_died ||
        (!session->latest && session->fault && session->fault->format != printed->format))
        return false;
    if (session->latest &&
        (session->frames_are_stale || (begins && printed->format != session->format))) {
        if (!session->is_live || (!session->frames_are_stale && !is_only_paused(session)))
            return false;
        session_forget_frames(session);
        begins = true;
    }
    if (begins)
        begin_listing(session, printed->format);
    if (begins && printed->format->is_own && session->growing->frame_count)
        return false;
    const struct printed_frame *known = map_get(&session->growing->by_number, printed->number);
    if (!known || !frames_contradict(known, printed))
        return true;
    if (is_only_paused(session)) {
        session_forget_frames(session);
        return true;
    }
    session->end = session->listing_start;
    return false;
}

void session_add_frame(struct session *session, const struct printed_frame *printed)
{
    /* A sanitizer's further stacks are of the allocation. One whose frame has no place looks like
     * the start of gdb's. */
    bool is_sanitizer = printed->format->is_report;
    if (session_is_report(session) && printed->number == 0)
        session->dropping = is_sanitizer || session->in_report;
    if (!session->dropping && !place_frame(session, printed)) {
        session->closed = true;
        return;
    }
    session->end = session->line_end;
    if (session->dropping)
        return;
    if (is_sanitizer)
        session->format = printed->format;
    struct printed_thread *thread = session->growing;
    session->latest = arena_copy(session->arena, printed, sizeof *printed);
    if (map_get(&thread->by_number, printed->number))
        return;
    if (thread->frame_count == 0) {
        thread->next_with_frames = session->with_frames;
        session->with_frames = thread;
    }
    map_put(&thread->by_number, printed->number, session->latest, session->arena);
    *ARENA_PUSH(session->arena, thread->frames, thread->frame_count) = session->latest;
}

/* eu-stack gives a frame's source on a line of its own. */
static bool read_source_line(struct session *session, const char *body)
{
    const struct printed_frame *latest = session->latest;
    if (!latest || !latest->format->source_follows || latest->frame.path || *body != ' ')
        return false;
    body += strspn(body, " ");
    return !strchr(body, ' ') && strchr(body, '.') &&
           frame_read_source(body, &session->latest->frame, session->arena);
}

void session_read_line(struct session *session, struct lines *lines)
{
    struct printed_frame printed;
    session->line_end = lines->next;
    if (listing_read_line(session, text_string(&lines->line)))
        return;
    if (lines_take_frame(lines, &printed, session->arena)) {
        session->line_end = lines->next;
        session->has_cut_frame |= lines->frame_is_cut;
        session->has_cut_arguments |= printed.frame.arg_count == LIMIT_ARGUMENTS;
        session_add_frame(session, &printed);
    } else {
        lines_join_path(lines);
        session->line_end = lines->next;
        if (read_source_line(session, lines_past_margin(lines)))
            session->end = session->line_end;
        else
            format_read_notices(session, text_string(&lines->line));
        last_words_read(session, lines);
    }
}

void session_note_signal(struct session *session, int signal)
{
    bool had_crashed = signal_dumps_core(session->signal);
    bool has_frames = session->latest && !session->frames_are_stale;
    if (signal == 0 || (had_crashed && !signal_dumps_core(signal)))
        return;
    if (session->has_died ||
        (has_frames && (had_crashed || session->format->is_report || session->format->is_own))) {
        session->closed = true;
        return;
    }
    if (!had_crashed)
        session->first_signal = signal;
    session->signal = signal;
    session->frames_are_stale = session->latest != NULL;
    if (!session->latest || session->is_live)
        session->end = session->line_end;
}

void session_end_stack(struct session *session, enum stop stop)
{
    if (session->latest && !session->dropping) {
        session->growing->stop = stop;
        session->growing->stop_after = session->latest->number;
    }
}
