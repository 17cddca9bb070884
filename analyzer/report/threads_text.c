/* Lays out all of a crash's threads, grouping those that did not crash by their stacks. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/map.h"
#include "base/sorted.h"
#include "report/stack_text.h"
#include "report/wording.h"

enum { MOST_GROUPS = 6, MOST_DEADLOCKED = 4, MOST_TIDS = 12 };

struct group {
    const struct thread *first;
    size_t count;
    size_t order;
    const char *activity;
    int64_t tids[MOST_TIDS];
};

struct groups {
    struct group **items;
    size_t count;
    struct map by_key;
};

/* The frame that called into the library in which the thread is, or else the innermost. */
static size_t own_frame(const struct thread *thread)
{
    if (thread->own_frame)
        return (size_t)(thread->own_frame - thread->frames);
    for (size_t i = 0; i < thread->frame_count; i++) {
        const struct frame *frame = &thread->frames[i];
        if (frame->line && !frame->extra_source && !frame->interpreter &&
            !stack_in_system_header(frame))
            return i;
    }
    for (size_t i = 1; i < thread->frame_count; i++)
        if (!string_equal(thread->frames[i].module, thread->frames[0].module))
            return i;
    return 0;
}

/* What frame `own` called, past any templates that only hand the call on to a library. */
static const struct frame *called_by(const struct thread *thread, size_t own)
{
    for (size_t i = own; i-- > 0;) {
        const struct frame *frame = &thread->frames[i];
        if (!stack_in_system_header(frame) && !frame->interpreter)
            return is_present(frame->function) ? frame : &thread->frames[own - 1];
    }
    return &thread->frames[own ? own - 1 : 0];
}

/* "in pthread_cond_wait, from worker (pool.c:88)" */
static const char *activity_of(const struct thread *thread, const struct page *page)
{
    if (thread->frame_count == 0)
        return "at an unknown place";
    SCOPED(text_free) struct text phrase = {0};
    size_t own = own_frame(thread);
    const struct frame *frame = &thread->frames[own];
    text_format(&phrase, "in %s", stack_short_label(called_by(thread, own), page));
    if (own)
        text_format(&phrase, ", from %s", stack_short_label(frame, page));
    if (is_present(frame->function) && *wording_place(frame, page->arena))
        text_format(&phrase, " (%s)",
                    frame->line                 ? wording_place(frame, page->arena)
                    : is_present(frame->module) ? frame->module
                                                : "no module");
    if (is_present(thread->waits_for))
        text_format(&phrase, ", for %s", thread->waits_for);
    if (thread->waits_for_tid &&
        !string_starts_with(is_present(thread->waits_for) ? thread->waits_for : "thread ",
                            "thread "))
        text_format(&phrase, ", which thread %" PRId64 " holds", thread->waits_for_tid);
    return text_copy(&phrase, page->arena);
}

/* Equal for threads whose stacks and waits are equal. */
static void add_stack_key(const struct thread *thread, struct text *key)
{
    for (size_t i = 0; i < thread->frame_count; i++) {
        const struct frame *frame = &thread->frames[i];
        if (frame->has_pc && !frame->language)
            text_add_hex(key, frame->pc);
        else
            text_format(key, " %s:%" PRIu32, frame->function ? frame->function : "", frame->line);
    }
    text_add_hex(key, thread->elided_count);
    text_add(key, thread->waits_for ? thread->waits_for : "");
}

static void join_group(struct groups *groups, struct map *by_stack, const struct thread *thread,
                       struct text *key, const struct page *page)
{
    struct arena *arena = page->arena;
    text_truncate(key, 0);
    add_stack_key(thread, key);
    struct group *group = map_get_named(by_stack, key->data);
    if (!group) {
        /* On one line, stacks that differ only further out read the same, and so are one group. */
        const char *activity = activity_of(thread, page);
        group = page->full ? NULL : map_get_named(&groups->by_key, activity);
        if (!group) {
            group = ARENA_NEW(arena, struct group);
            *group = (struct group){.first = thread, .order = groups->count, .activity = activity};
            *ARENA_PUSH(arena, groups->items, groups->count) = group;
            map_put_named(&groups->by_key, activity, group, arena);
        }
        map_put_named(by_stack, text_copy(key, arena), group, arena);
    }
    if (group->count < MOST_TIDS)
        group->tids[group->count] = thread->tid;
    group->count++;
}

/* Threads that wait for another come first, then the larger groups. */
static int compare_groups(const void *left, const void *right)
{
    const struct group *a = *(struct group *const *)left;
    const struct group *b = *(struct group *const *)right;
    if (!a->first->waits_for_tid != !b->first->waits_for_tid)
        return a->first->waits_for_tid ? -1 : 1;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

static void add_group(const struct group *group, bool with_stack, const struct page *page)
{
    SCOPED(text_free) struct text line = {0};
    bool waits = is_present(group->first->blocked_in);
    if (group->count > 1)
        text_format(&line, "%s %s", wording_count(group->count, "", "other threads", page->arena),
                    waits ? "wait" : "are");
    else if (group->first->tid)
        text_format(&line, "Thread %" PRId64 " %s", group->first->tid, waits ? "waits" : "is");
    else
        text_add(&line, "Another thread is");
    text_format(&line, " %s", group->activity);
    if (!with_stack) {
        page_line(page, STYLE_PLAIN, "%s", line.data);
        return;
    }
    page_line(page, STYLE_BOLD, "%s", line.data);
    if (group->count > 1) {
        text_truncate(&line, 0);
        for (size_t i = 0; i < group->count && i < MOST_TIDS; i++)
            text_format(&line, "%s%" PRId64, i ? ", " : "Threads ", group->tids[i]);
        text_format(&line, "%s; the arguments are the first's",
                    group->count > MOST_TIDS ? " and more" : "");
        page_wrap(page, 4, STYLE_DIM, line.data);
    }
    stack_text(group->first, NULL, page);
}

static bool is_deadlocked(const struct crash *crash, const struct thread *thread,
                          const struct page *page)
{
    return string_list_has(crash->facts[FACT_DEADLOCK_THREADS].list,
                           arena_format(page->arena, "%" PRId64, thread->tid));
}

static void add_other_threads(const struct crash *crash, const struct page *page)
{
    SCOPED(text_free) struct text key = {0};
    struct groups groups = {0};
    struct map by_stack = {0};
    const struct thread *crashed = crash_thread(crash);
    for (size_t i = 0; i < crash->thread_count; i++)
        if (&crash->threads[i] != crashed)
            join_group(&groups, &by_stack, &crash->threads[i], &key, page);
    SORT(groups.items, groups.count, compare_groups);

    uint64_t unshown = 0;
    bool after_stack = false;
    for (size_t i = 0; i < groups.count; i++) {
        const struct group *group = groups.items[i];
        bool with_stack =
            page->full || (i < MOST_DEADLOCKED && is_deadlocked(crash, group->first, page));
        if (with_stack || after_stack)
            text_add_char(page->out, '\n');
        after_stack = with_stack;
        if (page->full || i < MOST_GROUPS || groups.count == MOST_GROUPS + 1)
            add_group(group, with_stack, page);
        else
            unshown += group->count;
    }
    if (unshown)
        page_line(page, STYLE_DIM, "%s elsewhere, which --full shows",
                  wording_count(unshown, "more thread is", "more threads are", page->arena));
}

static void add_lines(const char *heading, struct string_list lines, const struct page *page)
{
    if (!lines.count || !page->full)
        return;
    page_line(page, STYLE_BOLD, "%s", heading);
    for (size_t i = 0; i < lines.count; i++)
        page_line(page, STYLE_PLAIN, "    %s", lines.items[i]);
}

void threads_text(const struct report *report, const struct page *page)
{
    const struct thread *thread = crash_thread(report->crash);
    if (thread) {
        SCOPED(text_free) struct text heading = {0};
        text_add(&heading, "Thread");
        if (thread->tid)
            text_format(&heading, " %" PRId64, thread->tid);
        if (report->crash->facts[FACT_SIGNAL_NAME].state != VALUE_ABSENT)
            text_add(&heading, " (crashed)");
        if (is_present(thread->waits_for))
            text_format(&heading, " waits %s", activity_of(thread, page));
        page_line(page, STYLE_BOLD, "%s", heading.data);
        stack_text(thread, report_culprit(report), page);
        add_lines("Registers at the fault", report->crash->registers, page);
        add_lines("Instructions", report->crash->instructions, page);
    }
    add_other_threads(report->crash, page);
    tasks_text(report, page);
}
