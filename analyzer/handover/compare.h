/* Finds the threads that have not moved from one snapshot of a process to the next. */
#ifndef COREWISE_HANDOVER_COMPARE_H
#define COREWISE_HANDOVER_COMPARE_H

#include "base/map.h"
#include "model/comparison.h"
#include "pipeline/analyzer.h"

/* Start from {arena}. */
struct comparing {
    struct arena *arena;
    struct snapshots result;
    const char *first_path;
    uint64_t start; /* a hash of what is fixed when a program is started */
    struct map by_tid;
};

/* Fails if it is of another process than the first was. */
bool compare_add(struct comparing *comparing, const struct subject *subject, struct error *err);

#endif
