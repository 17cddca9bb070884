/* The key that puts one crash in its bucket. It depends on that crash and the rules alone. */
#ifndef COREWISE_BUCKET_SIGNATURE_H
#define COREWISE_BUCKET_SIGNATURE_H

#include "rules/rules.h"

/* Any change to the signature of a crash takes a new version. */
enum { BUCKET_ALGORITHM = 2 };

/* Fills the verdict's bucket and algorithm, after rules_judge(). */
void signature_assign(struct rules *rules, struct report *report);

#endif
