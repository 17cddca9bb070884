/* What people have merged and split. */
#ifndef COREWISE_HISTORY_DECISIONS_H
#define COREWISE_HISTORY_DECISIONS_H

#include "history/database.h"

/* The signature under which the history keeps a crash that the rules gave this one. */
const char *decided_signature(struct history *history, const char *signature,
                              const struct member *member, struct arena *arena);

/* The nearest of a member's callers that the signature does not name, or "?". */
const char *caller_outside(const char *signature, const char *callers, struct arena *arena);

#endif
