/* Puts the tests that made a rule match into a few readable lines. */
#ifndef COREWISE_RULES_EVIDENCE_H
#define COREWISE_RULES_EVIDENCE_H

#include "rules/witness.h"

/* In the crash's arena. The rule's `own` lines come last. */
struct string_list evidence_for(const struct witness *witness, struct string_list own);

/* Appends a long text, cut down to the line that `regex` (which may be NULL) matches. */
void evidence_add_excerpt(struct text *out, const char *text, struct regex *regex);

#endif
