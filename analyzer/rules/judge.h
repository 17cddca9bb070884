/* Finds the rules that match a crash, and ranks them. */
#ifndef COREWISE_RULES_JUDGE_H
#define COREWISE_RULES_JUDGE_H

#include "rules/witness.h"

struct candidate {
    const struct rule *rule;
    struct witness witness;
    enum confidence confidence;
    bool capped; /* it would have been higher, but for a scanned frame */
    bool note;
    const struct rule *superseded_by;
};

/* Best first, and the superseded last. */
struct ranking {
    struct candidate *candidates;
    size_t count;
};

/* May add warnings to the crash, which is the matcher's. */
struct ranking judge_rank(struct matcher *matcher, struct crash *crash);
/* NULL if the rule does not match. */
const struct candidate *ranking_find(struct ranking ranking, const struct rule *rule);

#endif
