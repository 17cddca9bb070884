/* Gathers signed crashes into buckets. The result does not depend on the order of arrival. */
#ifndef COREWISE_BUCKET_GROUPING_H
#define COREWISE_BUCKET_GROUPING_H

#include "base/map.h"
#include "model/batch.h"

struct grouping {
    struct arena *arena;
    struct map groups;    /* by bucket ID */
    struct map texts;     /* hosts, sites and callers, each kept once */
    struct map explained; /* the dying messages of crashes that have frames */
};

/* Copies its arguments. `json` is the report that `sample` tells of; it may be NULL if one has been
 * given for an earlier member of that bucket, in the order of member_compare(). */
void grouping_add(struct grouping *grouping, const char *id, const struct member *member,
                  const struct sample *sample, const char *json);

/* Fills the batch's buckets and its count of crashes. A crash that came twice under one path and
 * host, as a core and as a saved report perhaps, counts once. */
void grouping_finish(struct grouping *grouping, struct batch *batch);

#endif
