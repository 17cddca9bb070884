/* Cuts a log down to what rules read in it, since the rest may be private. */
#include "rules/log_lines.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "rules/deferred.h"
#include "rules/digest.h"
#include "rules/syntax.h"

/* Alone, it is a log that no rule matches, which is not the same as no log. */
static const char left_out[] = "...";
static const char mark_prefix[] = "\n...#";

enum { MARK_SIZE = 32, MOST_QUOTATIONS = 100 };

static void write_mark(const struct regex *regex, char mark[MARK_SIZE])
{
    snprintf(mark, MARK_SIZE, "%s%" PRIx64, mark_prefix, digest_of("", regex_source(regex)));
}

bool log_defeated(const char *log, const struct regex *regex)
{
    if (!strstr(log, mark_prefix))
        return false;
    char mark[MARK_SIZE];
    write_mark(regex, mark);
    return strstr(log, mark) != NULL;
}

static int compare_spans(const void *left, const void *right)
{
    const char *a = ((const struct span *)left)->start;
    const char *b = ((const struct span *)right)->start;
    return (a > b) - (a < b);
}

static struct span whole_lines(const char *log, struct span found)
{
    const char *start = line_start(log, found.start);
    const char *end = strchrnul(found.start + found.length - (found.length > 0), '\n');
    return (struct span){start, (size_t)(end - start) + (*end == '\n')};
}

static void join_lines(const char *log, struct span *kept, size_t count, struct text *lines)
{
    if (count > 1)
        qsort(kept, count, sizeof *kept, compare_spans);
    const char *done = log;
    for (size_t i = 0; i < count; i++) {
        const char *end = kept[i].start + kept[i].length;
        if (kept[i].start > done) {
            /* Lines that were apart must not come to match as neighbours. */
            text_format(lines, "%s\n", left_out);
            done = kept[i].start;
        }
        if (end > done) {
            text_add_bytes(lines, done, (size_t)(end - done));
            done = end;
        }
    }
    if (*done)
        text_add(lines, left_out);
}

static enum truth find_in_log(const struct operand *operand, const char *log, struct span *found)
{
    if (operand->kind != OPERAND_REGEX) {
        *found = (struct span){log, strlen(log)};
        return truth_of(operand->kind == OPERAND_TEXT && string_equal(operand->text, log));
    }
    return log_defeated(log, operand->regex) ? TRUTH_UNKNOWN
                                             : regex_find(operand->regex, log, NULL, found);
}

const char *rules_relevant_log(struct rules *rules, const char *log, struct arena *arena)
{
    if (!is_present(log))
        return log;
    deferred_finish(rules);
    struct span *kept = NULL;
    size_t count = 0;
    SCOPED(text_free) struct text marks = {0};
    for (size_t i = 0; i < rules->log_test_count; i++) {
        for (const struct operand *operand = rules->log_tests[i]->operands; operand;
             operand = operand->next) {
            struct span found;
            char mark[MARK_SIZE];
            enum truth truth = find_in_log(operand, log, &found);
            if (truth == TRUTH_TRUE) {
                *ARENA_PUSH(arena, kept, count) = whole_lines(log, found);
            } else if (truth == TRUTH_UNKNOWN) {
                write_mark(operand->regex, mark);
                text_add(&marks, mark);
            }
        }
    }
    SCOPED(text_free) struct text lines = {0};
    join_lines(log, kept, count, &lines);
    text_add(&lines, text_string(&marks));
    return text_copy(&lines, arena);
}

/* A structured log has its messages in quotes too, but as the value of a key. */
static bool is_quotation(const char *log, struct span found)
{
    const char *line = whole_lines(log, found).start;
    const char *opening = NULL;
    for (const char *at = line; at < found.start; at++) {
        if (opening && *at == '\\')
            at++;
        else if (opening && *at == *opening)
            opening = NULL;
        else if (!opening && (*at == '"' || *at == '`'))
            opening = at;
        else if (!opening && string_starts_with(at, "~ /"))
            opening = at += 2;
    }
    if (!opening || opening - line < 3)
        return opening != NULL;
    bool follows_key = string_starts_with(opening - 2, "\":") ||
                       string_starts_with(opening - 3, "\": ") || opening[-1] == '=';
    return !follows_key;
}

bool rules_match_only_quotations(struct rules *rules, const char *log)
{
    deferred_finish(rules);
    size_t quotations = 0;
    for (size_t i = 0; i < rules->log_test_count; i++) {
        for (const struct operand *operand = rules->log_tests[i]->operands; operand;
             operand = operand->next) {
            struct span found;
            for (const char *rest = log;
                 *rest && find_in_log(operand, rest, &found) == TRUTH_TRUE;) {
                if (!is_quotation(rest, found) || ++quotations > MOST_QUOTATIONS)
                    return false;
                struct span lines = whole_lines(rest, found);
                rest = lines.start + lines.length;
            }
        }
    }
    return quotations > 0;
}
