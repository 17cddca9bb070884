#include "rules/regex_needles.h"

#include <ctype.h>

#include "base/limits.h"

struct scan {
    const char *at, *end;
    bool is_lost; /* in syntax that changes what a plain character means, or is not known here */
    struct arena *arena;
};

static size_t shortest(struct string_list needles)
{
    size_t least = needles.count ? SIZE_MAX : 0;
    for (size_t i = 0; i < needles.count; i++)
        least = smaller_of(least, strlen(needles.items[i]));
    return least;
}

static void keep_better(struct string_list *best, struct string_list other)
{
    if (shortest(other) > shortest(*best))
        *best = other;
}

static void end_run(struct scan *scan, struct text *run, struct string_list *best)
{
    struct string_list one = {0};
    if (run->length)
        string_list_add(&one, text_copy(run, scan->arena), scan->arena);
    keep_better(best, one);
    text_truncate(run, 0);
}

static struct string_list read_branches(struct scan *scan, size_t depth);

/* Past its `(`. */
static struct string_list read_group(struct scan *scan, size_t depth)
{
    const char *at = scan->at;
    bool looks_around =
        at[0] == '?' && at[1 + (at[1] == '<')] && strchr("=!", at[1 + (at[1] == '<')]);
    if (looks_around)
        scan->at += 2 + (at[1] == '<');
    else if (string_starts_with(at, "?<"))
        scan->at += strcspn(at, ">/") + 1;
    else if (string_starts_with(at, "?:") || string_starts_with(at, "?m)"))
        scan->at += 2;
    else
        scan->is_lost |= *at == '?' || *at == '*';
    struct string_list inner = read_branches(scan, depth + 1);
    scan->at++;
    return looks_around ? (struct string_list){0} : inner;
}

static struct string_list read_sequence(struct scan *scan, size_t depth)
{
    struct string_list best = {0};
    SCOPED(text_free) struct text run = {0};
    while (!scan->is_lost && scan->at < scan->end && !strchr("|)", *scan->at)) {
        char c = *scan->at++;
        bool is_plain = !strchr("([.^$*+?{", c);
        struct string_list inner = {0};
        if (c == '\\') {
            c = *scan->at++;
            is_plain = !isalnum((unsigned char)c);
            scan->is_lost |= !is_plain && !strchr("dDsSwWbBhHAzZKntr", c);
        } else if (c == '[') {
            const char *close = regex_class_end(scan->at - 1);
            scan->is_lost |= close < scan->at;
            scan->at = close + 1;
        } else if (c == '(') {
            inner = read_group(scan, depth);
        } else if (c == '{') {
            scan->at += strspn(scan->at, "0123456789,");
            scan->is_lost |= *scan->at++ != '}';
        }
        bool is_optional = scan->at < scan->end && strchr("?*{", *scan->at);
        if (is_plain && !is_optional)
            text_add_char(&run, c);
        else
            end_run(scan, &run, &best);
        if (!is_optional)
            keep_better(&best, inner);
    }
    end_run(scan, &run, &best);
    return best;
}

static struct string_list read_branches(struct scan *scan, size_t depth)
{
    struct string_list all = {0};
    bool each_has_one = true;
    scan->is_lost |= depth > LIMIT_RULE_NESTING;
    do {
        struct string_list some = read_sequence(scan, depth);
        each_has_one &= some.count > 0;
        string_list_add_all(&all, some, scan->arena);
    } while (!scan->is_lost && scan->at < scan->end && *scan->at == '|' && scan->at++);
    return each_has_one ? all : (struct string_list){0};
}

struct string_list needles_of_regex(struct span source, struct arena *arena)
{
    const char *last = source.start + source.length - 1;
    struct scan scan = {source.start + 1, last, *last != '/', arena};
    struct string_list needles = read_branches(&scan, 0);
    if (scan.is_lost || scan.at != last || !needles.count) {
        needles = (struct string_list){0};
        string_list_add(&needles, "", arena);
    }
    return needles;
}
