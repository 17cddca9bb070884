/* The phrases that every format uses. They are unescaped. */
#ifndef COREWISE_REPORT_WORDING_H
#define COREWISE_REPORT_WORDING_H

#include "model/batch.h"

/* "1 crash", "350,000 frames". */
const char *wording_count(uint64_t count, const char *one, const char *many, struct arena *arena);
/* "app (pid 4121, x86-64) died of SIGSEGV" */
const char *wording_headline(const struct crash *crash, struct arena *arena);
/* "memory.null-call, confidence high" */
const char *wording_attribution(const struct diagnosis *diagnosis, struct arena *arena);
/* What is known when no rule names a cause, in the shape of a diagnosis without a rule. */
struct diagnosis wording_lead(const struct report *report, struct arena *arena);
/* "pay.c:19" or "libc.so.6+0x1234" or "heap rw-p"; may be empty. */
const char *wording_place(const struct frame *frame, struct arena *arena);
/* A caveat on a bucket that is not good; NULL for one that is. */
const char *wording_quality(enum quality quality);
/* What would make the crashes of a weak bucket readable; NULL for any other. */
const char *wording_cure(const struct bucket *bucket);
/* How a known bucket differs from its past, a phrase each. */
struct string_list wording_changes(const struct bucket *bucket, struct arena *arena);
/* "12 crashes in 3 buckets (1 new); 2 inputs could not be read" */
const char *wording_summary(const struct batch *batch, struct arena *arena);
/* If so, a path alone does not say where a core is. */
bool batch_has_several_hosts(const struct batch *batch);

#endif
