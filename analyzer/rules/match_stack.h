/* Lays a stack pattern over a thread's frames, in time that is linear in both. */
#ifndef COREWISE_RULES_MATCH_STACK_H
#define COREWISE_RULES_MATCH_STACK_H

#include "rules/match.h"

/* How a pattern lies on one thread, for evidence and --why. */
struct alignment {
    struct view view;
    enum truth truth;
    size_t steps_passed; /* how many steps surely hold */
    size_t *found;       /* for each of those that is no gap, its innermost place in the view */
    size_t tried_from;   /* the places that were open to the step after them */
    size_t tried_to;
};

enum truth match_stack(struct matcher *matcher, struct pattern *pattern);
/* On the thread that fits best; the view is empty if there is none. */
struct alignment align_stack(struct matcher *matcher, const struct pattern *pattern);

struct match_place place_of(const struct thread *thread, size_t index);

#endif
