/* Writes a rule that matches the crashes of one bucket, and no others. */
#ifndef COREWISE_RULES_DRAFT_H
#define COREWISE_RULES_DRAFT_H

#include "base/map.h"
#include "rules/rules.h"

/* Appends the rule to a rule file, which it begins if `out` is empty. The output is ASCII.
 * `drafted` holds the buckets and IDs that are there already, and a bucket gets one rule. A crash
 * that shows nothing to know it by gets none, and one whose bucket a user's rule tests gets a
 * comment. */
void draft_rule(struct rules *rules, const struct report *report, struct map *drafted,
                struct arena *arena, struct text *out);

#endif
