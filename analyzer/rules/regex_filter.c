#include "rules/regex_filter.h"

#include <ctype.h>
#include <strings.h>

enum { LITERAL_SIZE = 32, DEEPEST = 16 };

struct filter {
    const char *at, *end; /* in the pattern */
    const char *subject;
    bool caseless, spaced;
    bool gave_up; /* at syntax that this does not know */
    size_t depth;
};

/* One alternative, as far as it has been read. */
struct branch {
    bool possible;
    const char *position; /* in the subject, while an anchor fixes it */
    char literal[LITERAL_SIZE];
    size_t length;
};

static bool read_alternatives(struct filter *filter, const char *position, bool matters);

static void require_literal(const struct filter *filter, struct branch *branch)
{
    size_t length = branch->length;
    branch->length = 0;
    if (length == 0 || !branch->possible)
        return;
    branch->literal[length] = '\0';
    if (!branch->position) {
        branch->possible =
            (filter->caseless ? strcasestr : strstr)(filter->subject, branch->literal);
        return;
    }
    branch->possible =
        (filter->caseless ? strncasecmp : strncmp)(branch->position, branch->literal, length) == 0;
    branch->position += branch->possible ? length : 0;
}

static void skip_spacing(struct filter *filter)
{
    while (filter->spaced && filter->at < filter->end && isspace((unsigned char)*filter->at))
        filter->at++;
}

enum repetition { ONCE, AT_LEAST_ONCE, MAYBE_NEVER };

static enum repetition read_quantifier(struct filter *filter)
{
    skip_spacing(filter);
    const char *at = filter->at;
    if (*at == '{') {
        filter->at += 1 + strspn(at + 1, "0123456789,");
        filter->gave_up |= *filter->at != '}';
    } else if (*at != '?' && *at != '*' && *at != '+') {
        return ONCE;
    }
    filter->at++;
    filter->at += *filter->at == '?' || *filter->at == '+';
    return *at == '+' ? AT_LEAST_ONCE : MAYBE_NEVER;
}

/* Past the opening parenthesis. Whether the group could match; true of a lookaround. */
static bool read_group(struct filter *filter, const struct branch *branch)
{
    const char *at = filter->at;
    bool looks_around = false;
    if (*at == '?') {
        size_t behind = at[1] == '<';
        looks_around = at[1 + behind] == '=' || at[1 + behind] == '!';
        filter->gave_up |= !looks_around && !behind && at[1] != ':';
        filter->at += behind && !looks_around ? strcspn(at, ">") + 1 : 2 + behind;
    }
    filter->gave_up |= *at == '*' || ++filter->depth > DEEPEST;
    bool possible = read_alternatives(filter, branch->position, branch->possible && !looks_around);
    filter->depth--;
    filter->at++;
    return possible || looks_around;
}

static void skip_class(struct filter *filter)
{
    const char *open = filter->at - 1;
    const char *close = regex_class_end(open);
    size_t length = (size_t)(close - open);
    filter->gave_up |= length == 0 || memmem(open, length, "\\Q", 2) ||
                       memmem(open, length, "\\c", 2) || memmem(open, length, "\\E", 2) ||
                       memmem(open, length, "[:", 2);
    filter->at = close + 1;
}

static void add_character(struct filter *filter, struct branch *branch, char c)
{
    enum repetition repetition = read_quantifier(filter);
    if (repetition != MAYBE_NEVER)
        branch->literal[branch->length++] = c;
    if (repetition != ONCE || branch->length == LITERAL_SIZE - 1)
        require_literal(filter, branch);
    if (repetition != ONCE)
        branch->position = NULL;
}

static bool is_plain(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

static void read_atom(struct filter *filter, struct branch *branch)
{
    char c = *filter->at++;
    if (branch->position && branch->length == 0 && !filter->caseless && c != *branch->position &&
        is_plain(c) && is_plain(*filter->at)) {
        branch->possible = false; /* most alternatives fail at their first letter */
        return;
    }
    bool is_escaped = c == '\\' && !isalnum((unsigned char)*filter->at);
    if (is_escaped || is_plain(c) || (c != '#' && !strchr("\\^$.[(?*+{\x85", c))) {
        add_character(filter, branch, (char)(is_escaped ? *filter->at++ : c));
        return;
    }
    require_literal(filter, branch);
    bool possible = true;
    if (c == '(')
        possible = read_group(filter, branch);
    else if (c == '[')
        skip_class(filter);
    else if (c == '\\')
        filter->gave_up |= !strchr("bBdDsSwWn", *filter->at++);
    else
        filter->gave_up |= c != '^' && c != '$' && c != '.' && (c != '#' || filter->spaced);
    if (filter->at > filter->end || filter->gave_up)
        return;
    enum repetition repetition = read_quantifier(filter);
    branch->possible &= possible || repetition == MAYBE_NEVER;
    branch->position = c == '^' && repetition == ONCE ? filter->subject : NULL;
}

/* To the end of an alternative whose outcome is settled. An option such as (?i) reaches past it. */
static void skip_branch(struct filter *filter)
{
    for (size_t depth = 0; !filter->gave_up;) {
        const char *at = filter->at += strcspn(filter->at, depth ? "\\[()#/" : "\\[()#/|");
        if (at >= filter->end || *at == '|' || (*at == ')' && depth-- == 0))
            return;
        filter->at++;
        if (*at == '\\')
            filter->gave_up = strchr("Qc", *filter->at++) != NULL;
        else if (*at == '[')
            skip_class(filter);
        else if (*at == '(')
            filter->gave_up = at[1] == '*' || (at[1] == '?' && !strchr(":=!<", at[2]));
        else if (*at == '#')
            filter->gave_up = filter->spaced;
        depth += *at == '(';
    }
}

static bool read_alternatives(struct filter *filter, const char *position, bool matters)
{
    for (bool possible = false;; filter->at++) {
        struct branch branch = {.possible = matters && !possible, .position = position};
        for (skip_spacing(filter); !filter->gave_up && filter->at < filter->end &&
                                   *filter->at != '|' && *filter->at != ')';
             skip_spacing(filter))
            if (branch.possible)
                read_atom(filter, &branch);
            else
                skip_branch(filter);
        require_literal(filter, &branch);
        possible |= branch.possible;
        if (filter->gave_up || (possible && filter->depth == 0) || filter->at >= filter->end ||
            *filter->at != '|')
            return possible;
    }
}

bool regex_could_match(struct span source, const char *subject)
{
    struct filter filter = {
        .at = source.start + 1, .end = source.start + source.length - 1, .subject = subject};
    for (; *filter.end != '/'; filter.end--)
        *(*filter.end == 'i' ? &filter.caseless : &filter.spaced) = true;
    bool possible = read_alternatives(&filter, NULL, true);
    return possible || filter.gave_up || filter.at != filter.end;
}
