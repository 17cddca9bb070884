/* Turns the operands of `bucket` (files, folders, @LISTFILE and -) into a list of files. */
#ifndef COREWISE_PIPELINE_BATCH_INPUTS_H
#define COREWISE_PIPELINE_BATCH_INPUTS_H

#include "model/batch.h"

struct batch_input {
    const char *path;
    bool named;      /* outright, so it is an error if it is no crash */
    const char *key; /* equal for every spelling of one entry of one folder */
};

struct batch_inputs {
    struct batch_input *items; /* sorted by path */
    size_t count;
};

/* Leaves out `own_files`, which this run writes, and the logs of cores. Adds to the batch's errors
 * and its count of skipped files. */
struct batch_inputs batch_inputs_find(struct string_list operands, struct string_list own_files,
                                      struct batch *batch, struct arena *arena);

void batch_add_error(struct batch *batch, const char *path, const struct error *err,
                     struct arena *arena);

#endif
