/* Runs the examples that rules carry. */
#ifndef COREWISE_RULES_EXAMPLE_H
#define COREWISE_RULES_EXAMPLE_H

#include "rules/rules.h"

struct example_tally {
    size_t rules;
    size_t examples;
    size_t failures;
    size_t rules_without_examples;
};

/* Names a judged crash's bucket, for `expect bucket`. */
typedef void bucket_assigner(struct rules *rules, struct report *report);

/* For rules that were opened with `thorough`. Describes each failure in `out`, unescaped. */
struct example_tally examples_run(struct rules *rules, bool users_only, bucket_assigner *assign,
                                  struct text *out);

#endif
