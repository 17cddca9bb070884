/* Chooses the frame to blame, by the frame sets signature.cut, .skip and .wrapper. */
#ifndef COREWISE_RULES_CULPRIT_H
#define COREWISE_RULES_CULPRIT_H

#include "rules/rules.h"

struct culprit culprit_choose(struct rules *rules, const struct crash *crash);

#endif
