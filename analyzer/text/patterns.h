/* The regular expressions that pick out lines, each compiled when a line first comes near it. */
#ifndef COREWISE_TEXT_PATTERNS_H
#define COREWISE_TEXT_PATTERNS_H

#include "base/map.h"

/* Where a match's groups are kept: the first few by number, and these by their names in lower case.
 */
enum group_id {
    NUMBERED_GROUPS = 6,
    GROUP_NUMBER = NUMBERED_GROUPS,
    GROUP_PC,
    GROUP_FUNCTION,
    GROUP_WITHIN, /* the offset in the function */
    GROUP_MODULE,
    GROUP_OFFSET,
    GROUP_SOURCE, /* FILE:LINE, perhaps with a column */
    GROUP_FILE,
    GROUP_LINE,
    GROUP_BUILD,
    GROUP_SIGNAL,
    GROUP_CODE,
    GROUP_ADDRESS,
    GROUP_ACCESS,
    GROUP_SP,
    GROUP_PID,
    GROUP_TID,
    GROUP_PROGRAM,
    GROUP_STATE,
    PATTERN_GROUPS
};

struct line_pattern {
    const char *needle; /* text that every line that matches has */
    const char *regex;
};

/* Start from {.arena = ...}. */
struct patterns {
    struct arena *arena;
    void *match;           /* PCRE2's, used again and again */
    bool matched_cut_line; /* one longer than LIMIT_MESSAGE_SIZE */
};

/* `text[0]` is the whole match. A group that took no part is NULL. */
struct groups {
    const char *text[PATTERN_GROUPS];
};

void patterns_close(struct patterns *patterns);
SCOPED_VALUE(patterns_close, struct patterns)

/* `groups` may be NULL. */
bool patterns_match(struct patterns *patterns, const struct line_pattern *pattern, const char *line,
                    struct groups *groups);

#endif
