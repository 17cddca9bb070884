/* Suggests buckets whose stacks are alike. It never decides a bucket. */
#ifndef COREWISE_BUCKET_SIMILAR_H
#define COREWISE_BUCKET_SIMILAR_H

#include "model/batch.h"

/* Fills each bucket's `similar`, nearest first, from the samples' culprits and callers. */
void similar_link(struct batch *batch, struct arena *arena);

#endif
