/* One number that stands for a set of rules, whatever their order and their files' names. */
#ifndef COREWISE_RULES_DIGEST_H
#define COREWISE_RULES_DIGEST_H

#include "rules/syntax.h"

/* Of one named part. Parts are summed. */
uint64_t digest_of(const char *name, struct span text);
/* 16 hex digits. */
const char *digest_rules(const struct rules *rules);

#endif
