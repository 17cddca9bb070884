/* Describes the loaded rules, and the facts that rules can read, for people and for the manual. */
#ifndef COREWISE_RULES_LISTING_H
#define COREWISE_RULES_LISTING_H

#include "rules/rules.h"

enum listing_style { LISTING_TEXT, LISTING_JSON, LISTING_MARKDOWN };

/* These two escape what they write. Disabled rules are left out. */
void listing_of_rules(struct rules *rules, enum listing_style style, struct text *out);
void listing_of_facts(enum listing_style style, struct text *out);

/* A rule or a frame set as a rule file, unescaped. */
bool listing_of_source(const struct rules *rules, const char *id, struct text *out,
                       struct error *err);

#endif
