/* Finds plain text that a regex cannot match without, so that most of a log needs no regex. */
#ifndef COREWISE_RULES_REGEX_NEEDLES_H
#define COREWISE_RULES_REGEX_NEEDLES_H

#include "base/strings.h"
#include "rules/lexer.h"

/* Every match of the TOKEN_REGEX holds one of these. At worst that is the empty string. */
struct string_list needles_of_regex(struct span source, struct arena *arena);

#endif
