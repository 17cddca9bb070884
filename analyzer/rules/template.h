/* The texts of a rule, with values in braces:
 *     {name}  {name:format}  {name|fallback}  {name?then|else}  {name==value?then|else} */
#ifndef COREWISE_RULES_TEMPLATE_H
#define COREWISE_RULES_TEMPLATE_H

#include "rules/witness.h"

struct template_scope {
    const struct rules *rules;
    struct lexer *lexer; /* takes the first mistake */
    struct string_list labels;
    struct string_list groups;
    bool names_bucket;
    bool has_only_groups;
};

/* Each `template` is a TOKEN_TEXT. */
void template_check(struct span template, const struct template_scope *scope);
/* In the crash's arena. NULL if it comes out empty. */
const char *template_fill(struct span template, const struct witness *witness, bool names_bucket);
/* The same from a map of names to texts. */
const char *template_fill_groups(struct span template, const struct map *groups,
                                 struct arena *arena);
/* For a list of rules: the words that hold for any crash, with <name> for each value. */
const char *template_outline(struct span template, struct arena *arena);

#endif
