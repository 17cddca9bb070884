/* Regular expressions on PCRE2: compiled on first use, limited, and remembered for each string. */
#ifndef COREWISE_RULES_REGEX_H
#define COREWISE_RULES_REGEX_H

#include "model/value.h"
#include "rules/lexer.h"

struct regex;

/* Owns every regex of a set of rules. */
struct regexes;

struct regexes *regexes_open(struct arena *arena);
void regexes_close(struct regexes *regexes);

/* `source` is a TOKEN_REGEX, and is borrowed. */
struct regex *regexes_add(struct regexes *regexes, struct span source);
/* Call this whenever a string that was tested may have been freed or changed. */
void regexes_forget_addresses(struct regexes *regexes);

/* On failure, says what is wrong and at which character of the source. */
bool regex_compile(struct regex *regex, struct text *problem, const char **where);
struct span regex_source(const struct regex *regex);
/* Adds the names of the groups of a compiled regex. */
void regex_group_names(const struct regex *regex, struct string_list *names, struct arena *arena);

/* Every match holds one of these texts, which may be empty. */
struct string_list regex_needles(struct regex *regex);

/* Unknown when the match runs into its limit. */
enum truth regex_test(struct regex *regex, const char *subject);
/* The part of `subject` that a named group matches, or the whole regex if `group` is NULL. */
enum truth regex_find(struct regex *regex, const char *subject, const char *group,
                      struct span *found);

#endif
