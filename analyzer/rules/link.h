/* Checks what rules and frame sets say of each other, once every file has been read. */
#ifndef COREWISE_RULES_LINK_H
#define COREWISE_RULES_LINK_H

#include "rules/syntax.h"

/* Also sorts the rules by ID. */
bool rules_link(struct rules *rules, struct error *err);

/* "did you mean ...?", or where to find the IDs. */
const char *rules_suggest_id(const struct rules *rules, const char *id);

#endif
