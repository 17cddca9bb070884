/* Reads a shipped rule only as far as a crash needs. Parsing them all takes a third of a run on a
 * small core, and most stop at the first line of their `when`. */
#ifndef COREWISE_RULES_DEFERRED_H
#define COREWISE_RULES_DEFERRED_H

#include "rules/match.h"

/* At the `{` of a shipped rule. Passes over it, unless it is not laid out as those usually are. */
bool deferred_skip(struct lexer *lexer, struct rule *rule);

/* Whether the rule matches. If so, it has been read whole. */
bool deferred_match(struct matcher *matcher, struct rule *rule);

/* For whatever needs the whole of one rule, or of all. */
void deferred_finish_rule(struct rules *rules, struct rule *rule);
void deferred_finish(struct rules *rules);

#endif
