/* Shortened copies of a report, for keeping. They share its arena and leave it as it was. */
#ifndef COREWISE_BUCKET_EXCERPT_H
#define COREWISE_BUCKET_EXCERPT_H

#include "rules/rules.h"

/* To stand for a bucket: the crashed thread alone. */
struct report excerpt_for_sample(const struct report *report);

/* To be bucketed again later: each distinct stack, with only the arguments and the lines of the
 * log that a rule reads, and nothing that --show-data added. */
struct report excerpt_for_history(const struct report *report, struct rules *rules);

#endif
