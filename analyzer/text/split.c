/* Cuts a text into sessions, and joins the neighbours that tell of the same crash. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "model/signal.h"
#include "text/notices.h"

/* How far in from a stack's top its first address is sought in another stack. */
enum { ANCHOR_REACH = 64 };

/* A sanitizer prints return addresses less one. */
static bool same_pc(const struct frame *a, const struct frame *b)
{
    return a->has_pc && b->has_pc && a->pc - b->pc + 1 <= 2;
}

/* Whether `inner` is `outer`, but for a handler's or a sanitizer's frames on top. Two tools differ
 * in which frames they show, so between them the first address must do. */
static bool lies_within(const struct printed_thread *inner, const struct printed_thread *outer)
{
    size_t top = 0;
    while (top + 1 < inner->frame_count && !inner->frames[top]->frame.has_pc)
        top++;
    for (size_t at = 0; at < outer->frame_count && at < ANCHOR_REACH; at++) {
        if (at != top && !same_pc(&inner->frames[top]->frame, &outer->frames[at]->frame))
            continue;
        if (inner->frames[top]->format != outer->frames[at]->format) {
            if (same_pc(&inner->frames[top]->frame, &outer->frames[at]->frame))
                return true;
            continue;
        }
        size_t i = at < top ? top - at : 0;
        while (i < inner->frame_count && at + i - top < outer->frame_count &&
               !frames_contradict(inner->frames[i], outer->frames[at + i - top]))
            i++;
        if (i == inner->frame_count || at + i - top == outer->frame_count)
            return true;
    }
    return false;
}

static bool differ(int64_t a, int64_t b)
{
    return a && b && a != b;
}

static int signal_of(const struct session *session)
{
    return session->signal ? session->signal : session->clues.signal;
}

/* The kernel's log holds the faults of every process. */
static bool tells_of(const struct session *session, const struct printed_frame *fault)
{
    const struct printed_thread *thread = stacks_crashed_thread(session);
    if (thread && session->format->is_debugger && fault->format != &format_kernel)
        return true;
    for (size_t i = 0; thread && i < smaller_of(thread->frame_count, ANCHOR_REACH); i++)
        if (same_pc(&thread->frames[i]->frame, &fault->frame))
            return true;
    return false;
}

static bool same_crash(const struct session *first, const struct session *next)
{
    const bool has_words = last_words_are_fatal(next);
    if (!session_has_crash(next) && !next->fault)
        return !has_words || !(next->has_died || next->text_has_no_frames);
    if (!session_has_crash(first) && !first->fault && last_words_are_fatal(first))
        return !has_words && !next->fault && (!next->signal || next->signal == LINUX_SIGABRT);
    if (first->fault && !first->latest)
        return !next->fault && tells_of(next, first->fault);
    if (next->fault && !next->latest)
        return tells_of(first, next->fault);
    /* A program prints its own report once. */
    if (first->latest && next->latest && first->format->is_own && first->format == next->format)
        return !signal_of(first) && !has_words && signal_of(next) == LINUX_SIGABRT;
    if (next->starts_run || differ(first->pid, next->pid) ||
        differ(first->first_lwp, next->first_lwp))
        return false;
    const struct printed_thread *a = stacks_crashed_thread(first);
    const struct printed_thread *b = stacks_crashed_thread(next);
    if (a && b)
        return !differ(a->tid, b->tid) && (lies_within(a, b) || lies_within(b, a));
    /* One that is only a signal is the other's, unless it names a process of its own. */
    const struct session *bare = a ? next : first;
    const struct session *other = a ? first : next;
    return bare->pid ? bare->pid == other->pid || bare->pid == other->first_lwp : !bare->executable;
}

/* A debugger says more than a tool that only lists a stack. */
static size_t worth(const struct session *session)
{
    const struct printed_thread *thread = stacks_crashed_thread(session);
    if (!thread)
        return 0;
    return session->format->is_debugger && thread->frame_count > 1 ? 2 : 1;
}

/* Reads on until another crash begins, and goes back to where the lines of this one end. */
static struct session *read_session(struct lines *lines, struct patterns *patterns,
                                    const struct knowledge *knowledge, bool has_frames)
{
    struct session *session = ARENA_NEW(patterns->arena, struct session);
    *session = (struct session){.arena = patterns->arena,
                                .patterns = patterns,
                                .knowledge = knowledge,
                                .text_has_no_frames = !has_frames};
    session->start = session->end = lines->next;
    while (!session->closed && lines_next(lines))
        session_read_line(session, lines);
    if (session->closed && session->end > session->start)
        lines->next = session->end;
    return session;
}

struct splitter {
    struct trace_parts parts;
    const char *start; /* of the next part */
    struct trace_clues clues;
    struct arena *arena;
};

/* `best` is the session to read, or NULL. The last part takes what follows the crash's `end`. */
static void add_part(struct splitter *splitter, const struct session *best, int64_t pid,
                     const char *end, bool is_last)
{
    struct arena *arena = splitter->arena;
    const char *start = splitter->start;
    size_t length = is_last ? strlen(start) : (size_t)(end - start);
    /* Without an ID, only what follows may tell tonight's crash from last night's. */
    bool has_id = best && (pid || best->first_lwp);
    uint64_t hash = XXH3_64bits(start, has_id ? (size_t)(end - start) : length);
    *ARENA_PUSH(arena, splitter->parts.items, splitter->parts.count) = (struct trace_part){
        .text = is_last ? start : arena_substring(arena, start, length),
        .hash = hash,
        .stack_start = best ? (size_t)(best->start - start) : 0,
        .stack_end = !best          ? 0
                     : best->closed ? (size_t)(best->end - start)
                                    : length,
        .end = (size_t)(end - start),
        .pid = pid,
        .clues = splitter->clues,
        .is_crash = best != NULL,
    };
    splitter->start = end;
    splitter->clues = (struct trace_clues){0};
}

struct trace_parts trace_split(const char *text, const struct knowledge *knowledge,
                               struct arena *arena)
{
    SCOPED(arena_close) struct arena *scratch = arena_open();
    SCOPED(patterns_close) struct patterns patterns = {.arena = scratch};
    SCOPED(lines_close) struct lines lines;
    struct splitter splitter = {.start = text, .arena = arena};
    const bool has_frames = lines_open(&lines, text);
    const struct session *best = read_session(&lines, &patterns, knowledge, has_frames),
                         *latest = best;
    int64_t pid = best->pid;
    while (latest->closed) {
        clues_add(&splitter.clues, latest->clues);
        splitter.clues.signal = signal_of(latest) ? signal_of(latest) : splitter.clues.signal;
        latest = read_session(&lines, &patterns, knowledge, has_frames);
        if (!same_crash(best, latest)) {
            add_part(&splitter, best, pid, latest->start, false);
            best = latest;
            pid = 0;
        } else if (worth(latest) > worth(best)) {
            best = latest;
        }
        pid = pid ? pid : latest->pid;
    }
    clues_add(&splitter.clues, latest->clues);
    /* Our own reports quote messages too. */
    const bool is_ours = strstr(text, "Count  Bucket  ") || strstr(text, "\nBucket ");
    bool is_crash = best->latest || best->fault || (last_words_are_fatal(best) && !is_ours) ||
                    splitter.parts.count;
    add_part(&splitter, is_crash ? best : NULL, pid, latest->end, true);
    return splitter.parts;
}
