/* Cuts a log down to what rules read in it, since the rest may be private. */
#include <stdlib.h>

#include "rules/syntax.h"

/* Stands for a log that no rule matches, which is not the same as no log. */
static const char nothing_relevant[] = "...";

static int compare_spans(const void *left, const void *right)
{
    const char *a = ((const struct span *)left)->start;
    const char *b = ((const struct span *)right)->start;
    return (a > b) - (a < b);
}

static struct span whole_lines(const char *log, struct span found)
{
    const char *start = found.start;
    while (start > log && start[-1] != '\n')
        start--;
    const char *end = strchrnul(found.start + found.length - (found.length > 0), '\n');
    return (struct span){start, (size_t)(end - start) + (*end == '\n')};
}

const char *rules_relevant_log(struct rules *rules, const char *log, struct arena *arena)
{
    if (!is_present(log))
        return log;
    struct span *kept = NULL;
    size_t count = 0;
    for (size_t i = 0; i < rules->log_test_count; i++) {
        for (const struct operand *operand = rules->log_tests[i]->operands; operand;
             operand = operand->next) {
            struct span found = {log, strlen(log)};
            if (operand->kind == OPERAND_REGEX
                    ? regex_find(operand->regex, log, NULL, &found)
                    : operand->kind == OPERAND_TEXT && string_equal(operand->text, log))
                *ARENA_PUSH(arena, kept, count) = whole_lines(log, found);
        }
    }
    if (count == 0)
        return nothing_relevant;

    qsort(kept, count, sizeof *kept, compare_spans);
    SCOPED(text_free) struct text lines = {0};
    const char *done = log;
    for (size_t i = 0; i < count; i++) {
        const char *end = kept[i].start + kept[i].length;
        if (kept[i].start > done) {
            /* Lines that were apart must not come to match as neighbours. */
            text_format(&lines, "%s\n", nothing_relevant);
            done = kept[i].start;
        }
        if (end > done) {
            text_add_bytes(&lines, done, (size_t)(end - done));
            done = end;
        }
    }
    if (*done)
        text_add(&lines, nothing_relevant);
    return text_copy(&lines, arena);
}
