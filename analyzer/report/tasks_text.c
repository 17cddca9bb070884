/* Lays out a crash's tasks, those with equal stacks together. */
#include <ctype.h>
#include <inttypes.h>

#include "model/task_group.h"
#include "report/stack_text.h"
#include "report/wording.h"

enum { MOST_GROUPS = 10 };

static void add_members(const struct task_group *group, const struct page *page)
{
    SCOPED(text_free) struct text line = {0};
    for (size_t i = 0; group->count > 1 && i < group->count && i < TASK_GROUP_IDS; i++)
        text_format(&line, "%s%" PRId64, i ? ", " : "Numbers ", group->ids[i]);
    if (group->count > TASK_GROUP_IDS)
        text_add(&line, " and more");
    if (group->first->created_by)
        text_format(&line, "%s by %s", line.length ? "; the first was started" : "Started",
                    group->first->created_by);
    if (line.length)
        page_wrap(page, 4, STYLE_DIM, line.data);
}

static void add_group(const struct task_group *group, bool with_stack, const struct page *page)
{
    char *heading = arena_string(page->arena, task_group_phrase(group, page->arena));
    heading[0] = (char)toupper((unsigned char)heading[0]);
    page_line(page, with_stack ? STYLE_BOLD : STYLE_PLAIN, "%s", heading);
    if (!with_stack)
        return;
    add_members(group, page);
    stack_text(group->first->stack, group->first->stack->own_frame, page);
}

void tasks_text(const struct report *report, const struct page *page)
{
    struct task_groups groups = task_groups_of(report->crash, page->arena);
    uint64_t unshown = 0, foreign = 0;
    bool needs_gap = true;
    for (size_t i = 0; i < groups.count; i++) {
        const struct task_group *group = &groups.items[i];
        bool is_own = group->first->stack->own_frame != NULL;
        if (!page->full && (!is_own || i >= MOST_GROUPS)) {
            *(is_own ? &unshown : &foreign) += group->count;
            continue;
        }
        /* Where no thread is to blame, the tasks are the story. */
        bool with_stack = page->full || (!report->verdict.culprit.found && i < TASK_GROUPS_TOLD);
        if (with_stack || needs_gap)
            text_add_char(page->out, '\n');
        needs_gap = with_stack;
        add_group(group, with_stack, page);
    }
    if (unshown + foreign == 0)
        return;
    const char *kind = report->crash->tasks[0].kind;
    const char *count =
        wording_count(unshown + foreign, arena_format(page->arena, "more %s is", kind),
                      arena_format(page->arena, "more %ss are", kind), page->arena);
    page_line(page, STYLE_DIM, "%s %s, which --full shows", count,
              unshown ? "elsewhere" : "in the runtime or its libraries");
}
