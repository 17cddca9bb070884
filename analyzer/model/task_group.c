#include "model/task_group.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/map.h"
#include "base/sorted.h"

/* The groups that share a stack. */
struct link {
    size_t group;
    struct link *next;
};

bool task_group_is_stuck(const struct task_group *group)
{
    const struct task *task = group->first;
    return task->stack->own_frame && !task->stack->idle && !string_equal(task->state, "runnable") &&
           !string_equal(task->state, "running") && !string_equal(task->state, "preempted");
}

static int rank_of(const struct task_group *group)
{
    return task_group_is_stuck(group) ? 0 : group->first->stack->own_frame ? 1 : 2;
}

static int compare_groups(const void *left, const void *right)
{
    const struct task_group *a = left, *b = right;
    if (rank_of(a) != rank_of(b))
        return rank_of(a) - rank_of(b);
    return (a->first > b->first) - (a->first < b->first);
}

static struct task_group *group_for(struct task_groups *groups, struct map *by_stack,
                                    const struct task *task, struct arena *arena)
{
    enum { MOST_STATES = 8 }; /* of one stack; only a damaged input has more */
    struct link *links = map_get(by_stack, (uintptr_t)task->stack), *link = links;
    for (size_t i = 0; link && i < MOST_STATES; link = link->next, i++)
        if (string_equal(groups->items[link->group].first->state, task->state))
            return &groups->items[link->group];
    link = ARENA_NEW(arena, struct link);
    *link = (struct link){groups->count, links};
    map_put(by_stack, (uintptr_t)task->stack, link, arena);
    struct task_group *group = ARENA_PUSH(arena, groups->items, groups->count);
    *group = (struct task_group){.first = task, .waits_for = task->waits_for};
    return group;
}

struct task_groups task_groups_of(const struct crash *crash, struct arena *arena)
{
    struct task_groups groups = {0};
    struct map by_stack = {0};
    for (size_t i = 0; i < crash->task_count; i++) {
        const struct task *task = &crash->tasks[i];
        struct task_group *group = group_for(&groups, &by_stack, task, arena);
        if (group->count < TASK_GROUP_IDS)
            group->ids[group->count] = task->id;
        group->count++;
        if (!string_equal(group->waits_for, task->waits_for))
            group->waits_for = NULL;
    }
    SORT(groups.items, groups.count, compare_groups);
    return groups;
}

const char *task_place(const struct frame *frame, struct arena *arena)
{
    struct value file = frame_stored_attribute(frame, ATTRIBUTE_FILE);
    const char *label = frame_label(frame, arena);
    return frame->line && file.state == VALUE_PRESENT
               ? arena_format(arena, "%s (%s:%" PRIu32 ")", label, file.text, frame->line)
               : label;
}

const char *task_group_phrase(const struct task_group *group, struct arena *arena)
{
    const struct task *task = group->first;
    SCOPED(text_free) struct text phrase = {0};
    if (group->count > 1) {
        text_add_grouped(&phrase, group->count);
        text_format(&phrase, " %ss", task->kind);
    } else {
        text_format(&phrase, "%s %" PRId64, task->kind, task->id);
    }
    if (task->stack->own_frame)
        text_format(&phrase, " in %s", task_place(task->stack->own_frame, arena));
    if (is_present(task->state))
        text_format(&phrase, ": %s", task->state);
    if (group->waits_for)
        text_format(&phrase, ", on %s", group->waits_for);
    return text_copy(&phrase, arena);
}
