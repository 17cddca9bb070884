/* Analyses many inputs in workers, and groups their crashes into buckets. */
#ifndef COREWISE_PIPELINE_BATCH_H
#define COREWISE_PIPELINE_BATCH_H

#include "model/batch.h"
#include "pipeline/analyzer.h"
#include "pipeline/batch_inputs.h"
#include "pipeline/batch_spool.h"

struct batch_request {
    struct batch_sources sources;
    const struct input_error *losses; /* crashes that left no input */
    size_t loss_count;
    struct analysis_options analysis;
    struct rules *rules;
    size_t workers;
    double seconds; /* for one input */

    /* Each may be NULL. They get a line of JSON for every member, under its serial number. */
    struct spool *reports; /* whole */
    struct spool *records; /* what a history keeps */

    /* Called after each input; may be NULL. */
    void (*progress)(void *data, size_t done, size_t total);
    void *data;
};

/* An input that fails is an entry in the batch's errors, not a failure of the call. */
bool batch_run(const struct batch_request *request, struct arena *arena, struct batch *batch,
               struct error *err);

/* The members of all buckets, in the order of member_compare(); as many as the batch's crashes. */
struct member *batch_members(const struct batch *batch, struct arena *arena);

#endif
