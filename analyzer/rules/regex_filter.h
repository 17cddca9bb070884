/* Rules out most strings from a regex's source alone. Compiling costs 5 to 100 microseconds, and a
 * run on one core asks dozens of regexes about a few names that come nowhere near them. */
#ifndef COREWISE_RULES_REGEX_FILTER_H
#define COREWISE_RULES_REGEX_FILTER_H

#include "rules/lexer.h"

/* False only if the subject lacks text that every match needs. `source` is a valid TOKEN_REGEX. */
bool regex_could_match(struct span source, const char *subject);

#endif
