#include "rules/waiters.h"

#include <inttypes.h>

#include "base/map.h"
#include "model/task_group.h"
#include "rules/culprit.h"

static void find_own_frame(struct rules *rules, const struct crash *crash, struct thread *stack)
{
    struct culprit culprit = culprit_in_thread(rules, crash, stack);
    stack->own_frame = culprit.found ? &stack->frames[culprit.frame] : NULL;
    stack->idle = false;
    for (size_t i = 0; culprit.found && i < culprit.frame; i++)
        stack->idle |= rules_frame_in_set(rules, "tasks.idle", crash, &stack->frames[i]);
}

/* Counts every phrase, and keeps the first few. */
static void tell(struct text *account, size_t *count, const char *phrase)
{
    if (++*count <= TASK_GROUPS_TOLD)
        text_format(account, "%s%s", *count > 1 ? "; " : "", phrase);
}

static void set_waits(struct crash *crash)
{
    struct arena *arena = crash->arena;
    struct task_groups groups = task_groups_of(crash, arena);
    SCOPED(text_free) struct text account = {0};
    size_t count = 0;
    for (size_t i = 0; i < groups.count && groups.items[i].first->stack->own_frame; i++)
        tell(&account, &count, task_group_phrase(&groups.items[i], arena));
    for (size_t i = 0; i < crash->thread_count; i++) {
        const struct thread *thread = &crash->threads[i];
        if (thread->own_frame && thread->tid)
            tell(&account, &count,
                 arena_format(arena, "thread %" PRId64 " in %s", thread->tid,
                              task_place(thread->own_frame, arena)));
    }
    if (count > TASK_GROUPS_TOLD)
        text_format(&account, "; and others in %zu more places", count - TASK_GROUPS_TOLD);
    crash_set_text(crash, FACT_TASKS_WAITS, text_string(&account));
}

void waiters_describe(struct rules *rules, struct crash *crash)
{
    if (crash->task_count == 0)
        return;
    struct map seen = {0};
    for (size_t i = 0; i < crash->task_count; i++) {
        struct thread *stack = crash->tasks[i].stack;
        if (map_mark(&seen, (uintptr_t)stack, crash->arena))
            find_own_frame(rules, crash, stack);
    }
    for (size_t i = 0; i < crash->thread_count; i++)
        find_own_frame(rules, crash, &crash->threads[i]);
    set_waits(crash);
}
