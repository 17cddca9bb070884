/* Moves the crashes of a few buckets, inside a transaction that writes. */
#ifndef COREWISE_HISTORY_REBUCKET_H
#define COREWISE_HISTORY_REBUCKET_H

#include "history/database.h"

/* Choose every bucket that may lose or gain a crash. */
void rebucket_choose(struct history *history, const char *id);
/* Follows the decisions and links, and asks no rule. */
void rebucket_chosen(struct history *history, struct arena *arena, struct rebucketing *result);

#endif
