/* Turns the operands of `bucket` (files, folders, @LISTFILE and -) into a list of files. */
#ifndef COREWISE_PIPELINE_BATCH_INPUTS_H
#define COREWISE_PIPELINE_BATCH_INPUTS_H

#include "model/batch.h"

struct batch_sources {
    struct string_list operands;
    /* The files that this run writes. In a folder they are not read, except that the JSON Lines
     * among them are, since the reports there would else be lost. */
    struct string_list own_files, own_shards;
};

struct batch_input {
    const char *path;
    bool named;      /* outright, so it is an error if it is no crash */
    const char *key; /* equal for every spelling of one entry of one folder */
    bool is_own_shard;
};

struct batch_inputs {
    struct batch_input *items; /* sorted by path */
    size_t count;
};

/* Leaves out the logs of cores, and adds to the batch's errors and skipped files. Fails if saved
 * reports lie where another kind of report is to go. */
bool batch_inputs_find(const struct batch_sources *sources, struct batch *batch,
                       struct arena *arena, struct batch_inputs *inputs, struct error *err);

void batch_add_error(struct batch *batch, const char *path, const struct error *err,
                     struct arena *arena);

#endif
