/* Cuts a text into sessions, and joins the neighbours that tell of the same crash. */
#include <inttypes.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "model/signal.h"
#include "text/session.h"
#include "text/trace.h"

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

static bool same_crash(const struct session *first, const struct session *next)
{
    if (!session_has_crash(next))
        return true;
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
                                    const struct knowledge *knowledge)
{
    struct session *session = ARENA_NEW(patterns->arena, struct session);
    *session =
        (struct session){.arena = patterns->arena, .patterns = patterns, .knowledge = knowledge};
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
    uint64_t line;
    struct map seen; /* how often each hash has come */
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
    uint64_t *count = map_get(&splitter->seen, hash);
    if (!count)
        map_put(&splitter->seen, hash, count = ARENA_NEW(arena, uint64_t), arena);
    *ARENA_PUSH(arena, splitter->parts.items, splitter->parts.count) = (struct trace_part){
        .text = is_last ? start : arena_substring(arena, start, length),
        .line = splitter->line,
        .identity = arena_format(arena, "%016" PRIx64, hash + (*count)++),
        .stack_start = best ? (size_t)(best->start - start) : 0,
        .stack_end = !best          ? 0
                     : best->closed ? (size_t)(best->end - start)
                                    : length,
        .pid = pid,
    };
    for (; !is_last && splitter->start < end; splitter->start++)
        splitter->line += *splitter->start == '\n';
}

struct trace_parts trace_split(const char *text, const struct knowledge *knowledge,
                               struct arena *arena)
{
    SCOPED(arena_close) struct arena *scratch = arena_open();
    SCOPED(patterns_close) struct patterns patterns = {.arena = scratch};
    SCOPED(lines_close) struct lines lines;
    struct splitter splitter = {.start = text, .line = 1, .arena = arena};
    const struct session *best =
        lines_open(&lines, text) ? read_session(&lines, &patterns, knowledge) : NULL;
    int64_t pid = best ? best->pid : 0;
    const char *end = best ? best->end : text;
    for (const struct session *latest = best; latest && latest->closed;) {
        latest = read_session(&lines, &patterns, knowledge);
        if (!same_crash(best, latest)) {
            add_part(&splitter, best, pid, latest->start, false);
            best = latest;
            pid = 0;
        } else if (worth(latest) > worth(best)) {
            best = latest;
        }
        pid = pid ? pid : latest->pid;
        end = latest->end;
    }
    bool is_crash = best && (best->latest || splitter.parts.count);
    add_part(&splitter, is_crash ? best : NULL, pid, end, true);
    return splitter.parts;
}
