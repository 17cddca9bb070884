/* Opens a core with its binaries in a worker, for the commands that need no diagnosis. */
#ifndef COREWISE_HANDOVER_INSPECT_H
#define COREWISE_HANDOVER_INSPECT_H

#include "base/text.h"
#include "process/process.h"

struct inspection {
    const char *path;
    const struct search_options *search;
    double seconds;

    /* Runs in the worker. */
    bool (*work)(const void *data, struct process *process, struct text *result, struct error *err);
    const void *data;
    bool takes_binary; /* in a core's place */
};

/* Appends what `work` wrote to `out`. */
bool inspect_core(const struct inspection *inspection, struct text *out, struct error *err);

#endif
