/* How a bucket's count has moved from run to run. */
#ifndef COREWISE_MODEL_TREND_H
#define COREWISE_MODEL_TREND_H

#include "base/bytes.h"

struct trend {
    enum { TREND_STEADY, TREND_RISING, TREND_QUIET } kind;
    uint64_t usual;     /* a rising one's count in the runs before */
    size_t silent_runs; /* since it was last seen */
};

/* `counts` has one for each run, oldest first. */
struct trend trend_of(const uint64_t *counts, size_t runs);
/* NULL for a steady one. */
const char *trend_name(struct trend trend);

#endif
