/* What made a rule match: the tests that held, and the frames and named groups that they bound. */
#ifndef COREWISE_RULES_WITNESS_H
#define COREWISE_RULES_WITNESS_H

#include "rules/match.h"

/* A test on one value, or a frame set, that held. */
struct finding {
    const struct test *test;
    struct match_place place; /* no frame for a fact */
    struct value value;       /* for `has`, the member that passed */
    struct regex *regex;      /* the one that matched it, if any */
    bool negated;             /* the test is false, under a `not` */
    bool quiet;
};

struct witness {
    struct matcher *matcher;
    const struct crash *crash;
    struct finding *findings; /* in the rule's order */
    size_t finding_count;
    struct binding *bindings;
    size_t binding_count;
    bool guessed; /* it rests on a frame that a scan found */
};

/* For a rule that matches. Lives in the crash's arena. */
struct witness witness_gather(struct matcher *matcher, const struct rule *rule);

/* The first of a field's choices whose guard holds, or NULL. What that guard binds is added, and
 * unless `quiet`, is evidence too. */
const struct choice *witness_choose(struct witness *witness, const struct choice *choice,
                                    bool quiet);

/* These give NULL when nothing bound the name. */
const struct frame *witness_frame(const struct witness *witness, const char *label);
const char *witness_group(const struct witness *witness, const char *name);

#endif
