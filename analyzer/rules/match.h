/* Decides tests against one crash, in three-valued logic. */
#ifndef COREWISE_RULES_MATCH_H
#define COREWISE_RULES_MATCH_H

#include "rules/syntax.h"

/* One frame as rules see it, or a hole: frames that were folded away or never found. */
struct match_place {
    const struct frame *frame; /* NULL for a hole */
    const struct thread *thread;
    uint64_t number; /* counts from the thread's innermost frame, those in holes included */
};

/* A stack from its fault frame outwards. */
struct view {
    struct match_place *places;
    size_t count;
};

struct binding {
    const char *label;
    struct match_place place;
};

struct matcher {
    struct rules *rules;
    const struct crash *crash;
    struct match_place culprit;
    const struct binding *bindings; /* for the guards of a rule that matched */
    size_t binding_count;
    struct view *views;          /* one for each thread, made on demand */
    const struct regex *gave_up; /* the latest to run into its limit */
};

/* Only the latest matcher of a set of rules may be used. `culprit` may be NULL. */
struct matcher matcher_for(struct rules *rules, const struct crash *crash,
                           const struct culprit *culprit);

/* `frame` is NULL outside a stack or a frame set. */
enum truth match_test(struct matcher *matcher, const struct test *test, const struct frame *frame);
enum truth match_set(struct matcher *matcher, struct frame_set *set, const struct frame *frame);
enum truth match_operand(struct matcher *matcher, const struct operand *operand,
                         enum comparison comparison, const struct value *value,
                         const struct frame *frame);
/* No frame if nothing has that label. */
struct match_place match_labelled(const struct matcher *matcher, const char *label);
struct value match_read(const struct matcher *matcher, const struct path *path,
                        const struct frame *frame);
bool match_rule(struct matcher *matcher, const struct rule *rule);

static inline enum truth truth_either(enum truth a, enum truth b)
{
    return a == TRUTH_FALSE || b == TRUTH_TRUE ? b : a;
}

#endif
