/* The table has a row for each step and one for the end, and a column for each place and one past
 * the last. A cell says whether the steps before it can bring the pattern to that place. */
#include "rules/match_stack.h"

#include "base/heap.h"

enum { SMALL_TABLE = 1024 };

enum reach { REACH_NO, REACH_MAYBE, REACH_YES };

struct table {
    uint8_t *cells;
    size_t width;
    size_t first, last; /* the reached cells of the latest row lie between these */
    bool met_hole;      /* a step fell on frames that we do not have */
};

static uint64_t folded_before(const struct thread *thread, size_t index)
{
    return index == thread->elided_at ? smaller_of(thread->elided_count, INT64_MAX) : 0;
}

struct match_place place_of(const struct thread *thread, size_t index)
{
    struct match_place place = {&thread->frames[index], thread, folded_before(thread, index)};
    for (size_t i = 0; i < index; i++)
        place.number += folded_before(thread, i) + frame_is_seen(&thread->frames[i]);
    return place;
}

static struct view make_view(const struct thread *thread, struct arena *arena)
{
    struct view view = {ARENA_ARRAY(arena, struct match_place, thread->frame_count + 2), 0};
    uint64_t number = 0;
    for (size_t i = 0; i <= thread->frame_count; i++) {
        uint64_t folded = folded_before(thread, i);
        if (folded && (i > thread->fault_frame || i == 0))
            view.places[view.count++] = (struct match_place){NULL, thread, number};
        number += folded;
        if (i == thread->frame_count || !frame_is_seen(&thread->frames[i]))
            continue;
        if (i >= thread->fault_frame)
            view.places[view.count++] = (struct match_place){&thread->frames[i], thread, number};
        number++;
    }
    if (view.count == 0 || (thread->stop != STOP_OUTERMOST && thread->stop != STOP_UNKNOWN))
        view.places[view.count++] = (struct match_place){NULL, thread, number};
    return view;
}

static struct view view_of(struct matcher *matcher, const struct thread *thread)
{
    const struct crash *crash = matcher->crash;
    if (!matcher->views)
        matcher->views = ARENA_ARRAY(crash->arena, struct view, crash->thread_count);
    struct view *view = &matcher->views[thread - crash->threads];
    if (!view->places)
        *view = make_view(thread, crash->arena);
    return *view;
}

static bool gap_spans(struct view view, uint64_t gap, size_t from, size_t to)
{
    return view.places[to].number - view.places[from].number <= gap;
}

/* A gap never ends past the last place: a step that came next would fail there. */
static void pass_gap(struct table *table, const uint8_t *row, uint8_t *next, struct view view,
                     uint64_t gap)
{
    size_t latest[] = {[REACH_MAYBE] = SIZE_MAX, [REACH_YES] = SIZE_MAX};
    size_t last = table->last;
    next[view.count] = row[view.count];
    for (size_t i = table->first; i < view.count; i++) {
        latest[row[i]] = i;
        if (latest[REACH_YES] != SIZE_MAX && gap_spans(view, gap, latest[REACH_YES], i))
            next[i] = REACH_YES;
        else if (latest[REACH_MAYBE] != SIZE_MAX && gap_spans(view, gap, latest[REACH_MAYBE], i))
            next[i] = REACH_MAYBE;
        else if (i > last)
            break;
        table->last = larger_of(table->last, i);
    }
}

/* False if no place is reached. */
static bool pass_test(struct matcher *matcher, struct table *table, const uint8_t *row,
                      uint8_t *next, struct view view, const struct test *test, bool is_final)
{
    size_t end = smaller_of(table->last + 1, view.count);
    bool reached = false;
    for (size_t i = table->first; i < end; i++) {
        const struct frame *frame = view.places[i].frame;
        table->met_hole |= row[i] != REACH_NO && !frame;
        enum truth truth = row[i] && frame ? match_test(matcher, test, frame) : TRUTH_FALSE;
        if (truth == TRUTH_FALSE)
            continue;
        next[i + 1] = truth == TRUTH_TRUE ? row[i] : REACH_MAYBE;
        if (!reached)
            table->first = i + 1;
        table->last = i + 1;
        reached = true;
        if (is_final && next[i + 1] == REACH_YES)
            break;
    }
    return reached;
}

static enum truth fill_table(struct matcher *matcher, struct table *table,
                             const struct pattern *pattern, struct view view)
{
    uint8_t *row = table->cells;
    row[0] = REACH_YES;
    for (size_t i = 0; i < pattern->step_count; i++, row += table->width) {
        const struct sequence_step *step = &pattern->steps[i];
        uint8_t *next = row + table->width;
        if (!step->test)
            pass_gap(table, row, next, view, step->gap);
        else if (!pass_test(matcher, table, row, next, view, step->test,
                            i + 1 == pattern->step_count))
            return table->met_hole ? TRUTH_UNKNOWN : TRUTH_FALSE;
    }
    return memchr(row, REACH_YES, table->width) ? TRUTH_TRUE : TRUTH_UNKNOWN;
}

static enum truth match_view(struct matcher *matcher, const struct pattern *pattern,
                             struct view view)
{
    uint8_t small[SMALL_TABLE];
    size_t size = (pattern->step_count + 1) * (view.count + 1);
    SCOPED(free) uint8_t *large = size > sizeof small ? heap_zeroed(size, 1) : NULL;
    struct table table = {.cells = large ? large : memset(small, 0, size), .width = view.count + 1};
    return fill_table(matcher, &table, pattern, view);
}

/* `*best` is the first thread with the best answer, or NULL. */
static enum truth match_threads(struct matcher *matcher, const struct pattern *pattern,
                                const struct thread **best)
{
    const struct crash *crash = matcher->crash;
    const struct thread *crashed = crash_thread(crash);
    if (!pattern->other) {
        *best = crashed;
        return crashed ? match_view(matcher, pattern, view_of(matcher, crashed)) : TRUTH_UNKNOWN;
    }
    *best = NULL;
    enum truth truth = TRUTH_FALSE;
    for (size_t i = 0; i < crash->thread_count && truth != TRUTH_TRUE; i++) {
        const struct thread *thread = &crash->threads[i];
        if (thread == crashed)
            continue;
        enum truth found = match_view(matcher, pattern, view_of(matcher, thread));
        if (!*best || truth_either(truth, found) != truth)
            *best = thread;
        truth = truth_either(truth, found);
    }
    /* A pasted backtrace may show only some of the threads. */
    uint64_t thread_count = 0;
    bool has_all =
        crash_number(crash, FACT_PROCESS_THREADS, &thread_count)
            ? thread_count <= crash->thread_count
            : crash->thread_count > 0 && !crash_text_is(crash, FACT_INPUT_KIND, "backtrace");
    return has_all ? truth : truth_either(truth, TRUTH_UNKNOWN);
}

enum truth match_stack(struct matcher *matcher, struct pattern *pattern)
{
    if (pattern->epoch != matcher->rules->epoch) {
        const struct thread *best = NULL;
        pattern->truth = match_threads(matcher, pattern, &best);
        pattern->epoch = matcher->rules->epoch;
    }
    return pattern->truth;
}

static void trace_back(struct alignment *alignment, const struct table *table,
                       const struct pattern *pattern)
{
    size_t passed = pattern->step_count;
    const uint8_t *row = table->cells + passed * table->width;
    for (; !memchr(row, REACH_YES, table->width); row -= table->width)
        passed--;
    size_t at = (size_t)((const uint8_t *)memchr(row, REACH_YES, table->width) - row);
    alignment->steps_passed = passed;
    alignment->tried_from = at;
    alignment->tried_to = (size_t)((const uint8_t *)memrchr(row, REACH_YES, table->width) - row);

    while (passed-- > 0) {
        const struct sequence_step *step = &pattern->steps[passed];
        row -= table->width;
        if (step->test) {
            alignment->found[passed] = --at;
        } else if (at < alignment->view.count) {
            size_t from = 0;
            while (row[from] != REACH_YES || !gap_spans(alignment->view, step->gap, from, at))
                from++;
            at = from;
        }
    }
}

struct alignment align_stack(struct matcher *matcher, const struct pattern *pattern)
{
    const struct thread *thread = crash_thread(matcher->crash);
    struct alignment alignment = {.truth = TRUTH_UNKNOWN};
    if (pattern->other)
        alignment.truth = match_threads(matcher, pattern, &thread);
    if (!thread)
        return alignment;

    alignment.view = view_of(matcher, thread);
    alignment.found = ARENA_ARRAY(matcher->crash->arena, size_t, pattern->step_count);
    size_t width = alignment.view.count + 1;
    SCOPED(free) uint8_t *cells = heap_zeroed(pattern->step_count + 1, width);
    struct table table = {.cells = cells, .width = width};
    alignment.truth = fill_table(matcher, &table, pattern, alignment.view);
    trace_back(&alignment, &table, pattern);
    return alignment;
}
