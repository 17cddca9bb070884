/* The regular expressions that pick out lines, each compiled when a line first comes near it. */
#ifndef COREWISE_TEXT_PATTERNS_H
#define COREWISE_TEXT_PATTERNS_H

#include "base/map.h"

enum { PATTERN_GROUPS = 6 };

struct line_pattern {
    const char *needle; /* text that every line that matches has */
    const char *regex;
};

/* Start from {.arena = ...}. */
struct patterns {
    struct arena *arena;
    struct map compiled;   /* by the address of the struct line_pattern */
    bool matched_cut_line; /* one longer than LIMIT_MESSAGE_SIZE */
};

/* `text[0]` is the whole match. A group that took no part is NULL. */
struct groups {
    const char *text[PATTERN_GROUPS];
};

void patterns_close(struct patterns *patterns);
SCOPED_VALUE(patterns_close, struct patterns)

bool patterns_match(struct patterns *patterns, const struct line_pattern *pattern, const char *line,
                    struct groups *groups);

#endif
